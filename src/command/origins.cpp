#include "command/origins.hpp"

#include <mutex>

#include <holdfast/jobs/client.hpp>

#include "core/random.hpp"
#include "core/try.hpp"
#include "jobs/store.hpp"

namespace holdfast::command {
namespace {

Result<std::string> read_store_id(detail::Store& store) {
    const std::string name = "store-id";
    for (int tries = 0; tries < 2; ++tries) {
        if (auto note = HOLDFAST_TRY(store.note(name))) {
            return *std::move(note);
        }
        if (std::string id = random_id(); HOLDFAST_TRY(store.swap_note(name, std::nullopt, id))) {
            return id;
        }
    }
    return fail(Error::transient("the store's id keeps changing"));
}

}  // namespace

struct Origins::Round {
    Result<> read(const Queue& queue) {
        detail::Store& store = queue.client().store();
        store_id = HOLDFAST_TRY(read_store_id(store));
        times = HOLDFAST_TRY(store.creation_times(queue.name(), ids));
        return {};
    }

    std::vector<std::string> ids;
    std::once_flag once;
    Result<> outcome;
    std::string store_id;
    std::vector<std::optional<WallTime>> times;
};

Result<Origin> Origins::of(const Job& job) {
    Line* line = nullptr;
    std::shared_ptr<Round> round;
    std::size_t place = 0;
    {
        const Lock lock(mutex_);
        line = &lines_[job.queue().name()];
        if (!line->gathering || line->gathering->ids.size() == limits::jobs_per_commit) {
            line->gathering = std::make_shared<Round>();
        }
        round = line->gathering;
        place = round->ids.size();
        round->ids.push_back(job.id());
    }
    std::call_once(round->once, [&] {
        const Lock turn(line->turn);
        if (const Lock lock(mutex_); line->gathering == round) {
            line->gathering.reset();
        }
        round->outcome = round->read(job.queue());
    });
    HOLDFAST_TRY(round->outcome);
    const std::optional<WallTime> created = round->times.at(place);
    if (!created) {
        return fail(Error::not_found("the job is gone"));
    }
    return Origin{round->store_id, *created};
}

}  // namespace holdfast::command
