#include <list>

#include <holdfast/holdfast.hpp>

#include "soak/forgetful_disk.hpp"
#include "store/sqlite/database.hpp"
#include "support/expect.hpp"
#include "support/seed.hpp"
#include "support/temp_folder.hpp"

namespace holdfast::testing {
namespace {

/// What a loss of power left, and what had been acknowledged by then.
struct PowerCut {
    TempFolder folder;
    int added = 0;
    int checkpointed = 0;
};

/// Large, so that the log is checkpointed and begun anew several times.
std::string bulky_payload(int number) {
    return '"' + std::string(90'000, static_cast<char>('a' + (number % 26))) + '"';
}

/// Adds jobs and works on them in rounds. Each job saves a checkpoint, together with a follow-up job.
void work_in_rounds(const Queue& queue, std::atomic<int>& added, std::atomic<int>& checkpointed) {
    while (added < 200) {
        for (int count = 0; count < 25; ++count, ++added) {
            ASSERT_TRUE(succeeds(queue.add({.data = bulky_payload(added + 1)})));
        }
        ASSERT_TRUE(succeeds(Worker(queue, [&](Job& job) {
                                 return job.checkpoint("saved", {{.queue = "next"}}).map([&] {
                                     return std::to_string(++checkpointed);
                                 });
                             }).run_until_empty()));
    }
}

void expect_whole(const PowerCut& cut) {
    const Client client = Client::open(cut.folder / "store.db").value();
    EXPECT_EQ(
        detail::sqlite::Database(cut.folder / "store.db", {}).value<std::string>("PRAGMA integrity_check"),
        "ok");
    std::uint64_t checkpoints = 0;
    for (int number = 1; number <= cut.added; ++number) {
        const auto job = client.queue("q").get(std::to_string(number));
        ASSERT_TRUE(succeeds(job)) << "of " << cut.added << " that were acknowledged";
        ASSERT_TRUE(job->data == bulky_payload(number));
        checkpoints += job->checkpoint ? 1U : 0U;
    }
    EXPECT_GE(checkpoints, cut.checkpointed);
    EXPECT_EQ(client.queue("next").status()->total(), checkpoints);
}

TEST(PowerLoss, LosesNothingThatWasAcknowledged) {
    using Moment = ForgetfulDisk::Moment;
    std::mt19937_64 random(test_seed(1));
    std::list<PowerCut> cuts;
    std::map<Moment, int> cuts_at;
    std::atomic<int> added = 0;
    std::atomic<int> checkpointed = 0;
    {
        const TempFolder folder;
        const ForgetfulDisk disk([&](Moment moment) {
            // By Moment: the rare ones are all taken.
            const unsigned odds = std::array{4000U, 1U, 80U, 1U}.at(static_cast<std::size_t>(moment));
            if (random() % odds == 0) {
                PowerCut& cut = cuts.emplace_back();
                cut.added = added;
                cut.checkpointed = checkpointed;
                ++cuts_at[moment];
                disk.save_survivors(cut.folder.path(), std::array{0.0, 0.5, 0.999}.at(cuts.size() % 3),
                                    random);
            }
        });
        work_in_rounds(Client::open(folder / "store.db")->queue("q"), added, checkpointed);
    }
    EXPECT_GE(cuts_at[Moment::log_restart], 2);
    for (const PowerCut& cut : cuts) {
        expect_whole(cut);
    }
}

}  // namespace
}  // namespace holdfast::testing
