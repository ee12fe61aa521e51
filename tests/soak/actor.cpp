// A process of the soak: soak-actor produce|work NAME STORE FOLDER LEASE. It says what it does as History
// describes.

#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>
#include <fstream>
#include <thread>

#include <fmt/core.h>

#include <holdfast/holdfast.hpp>
#include <holdfast/jobs/tenants.hpp>

#include "core/file.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "core/wait.hpp"
#include "soak/soak.hpp"

namespace holdfast::testing {
namespace {

/// The system's clock, stepped by the seconds in a file.
class SteppedClock final : public Clock {
public:
    explicit SteppedClock(std::string file) : file_(std::move(file)) {}
    [[nodiscard]] SteadyTime steady() const override { return system().steady(); }
    [[nodiscard]] WallTime wall() const override {
        long seconds = 0;
        std::ifstream(file_).read(reinterpret_cast<char*>(&seconds), sizeof seconds);
        return system().wall() + std::chrono::seconds{seconds};
    }

private:
    std::string file_;
};

class Actor {
public:
    Actor(std::string name, const std::string& folder) : name_(std::move(name)) {
        (folder + "/history").copy(static_cast<char*>(history_.sun_path), sizeof history_.sun_path - 1);
    }

    void produce(const Queue& queue, const std::stop_token& stop) const {
        constexpr auto kinds =
            std::to_array({"plain", "plain", "steps", "flaky", "throttled", "parent", "slow"});
        for (std::uint32_t number = 0; sleep_unless_stopped(Duration{10}, stop); ++number) {
            const std::string work = fmt::format("{}-{}", name_, number);
            JobSpec job = job_for(work, kinds.at(number % kinds.size()));
            job.opts.attempts = job.name == "flaky" ? 2 : 1;
            job.opts.priority = number % 3;
            job.opts.delay = Duration{number % 5 == 0 ? 50 : 0};
            job.opts.tenant = number % 4 == 0 ? "" : fmt::format("tenant-{}", number % 11);
            say("adding", work);
            const auto id = queue.add(std::move(job));
            if (id || id.error().kind != ErrorKind::unknown_outcome) {
                say(id ? "added" : "refused", work);
            }
        }
    }

    JobResult handle(Job& job) const {
        const std::string text = job.data().substr(1, job.data().size() - 2);
        if (job.name() == "receipt") {
            const auto words = split(text, ' ');
            send(fmt::format("receipt {} {} {}", words.at(1), words.at(0), job.id()));
            return "null";
        }
        say("started", text, job.id());
        if (auto instead = HOLDFAST_TRY(act(job, text))) {
            say("ending", text);
            return *instead;
        }
        job.commit_with_result(
            {.follow_ups = {{.queue = "receipts", .job = job_for(text + " " + name_, "receipt")}}});
        return "null";
    }

private:
    static JobSpec job_for(const std::string& work, std::string kind) {
        return {.name = std::move(kind), .data = '"' + work + '"'};
    }

    /// What to return in place of a result, if anything.
    Result<std::optional<JobResult>> act(Job& job, const std::string& work) const {
        const int done = parse_number<int>(job.last_checkpoint().value_or("0")).value();
        const std::string& kind = job.name();
        const int steps = (kind == "steps" ? 3 : 0) + (kind == "parent" || kind == "throttled" ? 1 : 0);
        for (int step = done + 1; step <= steps; ++step) {
            // Work that a lost job would go on with, if the store let it.
            std::this_thread::sleep_for(Duration{10});
            HOLDFAST_TRY(job.checkpoint(
                std::to_string(step),
                {{.job = job_for(fmt::format("{}/{}", work, step), "plain"), .child = kind == "parent"}}));
            say("saved", work, std::to_string(step));
        }
        if (kind == "parent" && done < 2) {
            // Only the wait stores this checkpoint, so a run that sees it has been released by its child.
            job.commit_with_result({.checkpoint = "2"});
            return std::optional(job.wait_for_children());
        }
        if (kind == "parent") {
            if (const auto children = job.children();
                children && children->at(0).outcome != Child::Outcome::completed) {
                say("early", work);
            }
        }
        if (kind == "throttled" && done == 0) {
            return std::optional<JobResult>(fail(Error::throttled("later", Duration{20})));
        }
        if (kind == "flaky" && job.attempt() == 1) {
            return std::optional<JobResult>(fail(Error::transient("once")));
        }
        std::this_thread::sleep_for(Duration{kind == "slow" ? 100 : 0});
        return std::nullopt;
    }

    void say(std::string_view what, std::string_view work, std::string_view detail = "") const {
        send(fmt::format("{} {} {} {}", what, name_, work, detail));
    }

    void send(std::string_view line) const {
        while (::sendto(socket_.get(), line.data(), line.size(), 0,
                        reinterpret_cast<const sockaddr*>(&history_), sizeof history_) < 0 &&
               errno == EINTR) {
        }
    }

    std::string name_;
    sockaddr_un history_{.sun_family = AF_UNIX, .sun_path = {}};
    FileDescriptor socket_{::socket(AF_UNIX, SOCK_DGRAM, 0)};
};

Result<> act_as(const std::vector<std::string>& words) {
    std::ignore = std::signal(SIGXFSZ, SIG_IGN);
    const Shutdown shutdown = shutdown_on_signals();
    const Actor actor(words.at(1), words.at(3));
    const SteppedClock clock(words.at(3) + "/clock");
    const Client client = HOLDFAST_TRY(Client::open(words.at(2), {.clock = &clock}));
    // One job in seven is throttled, which would keep an adaptive limit at its floor.
    HOLDFAST_TRY(
        Tenants(client).set_tier("default", {.concurrency = 4, .adaptive = {.of = Adaptation::Of::nothing}}));
    if (words.at(0) == "produce") {
        actor.produce(client.queue("work"), shutdown.begin);
        return {};
    }
    return Worker({client.queue("work"), client.queue("receipts")},
                  [&](Job& job) { return actor.handle(job); },
                  {.concurrency = soak_concurrency,
                   .lease = HOLDFAST_TRY(parse_duration(words.at(4))),
                   .max_crashes = std::nullopt,
                   .keep_completed = {.count = 1000}})
        .run(shutdown)
        .map([](const WorkSummary& /*summary*/) {});
}

}  // namespace
}  // namespace holdfast::testing

int main(int count, char** words) try {
    holdfast::check(holdfast::testing::act_as({words + 1, words + count}));
    return 0;
} catch (const std::exception& error) {
    std::ignore = std::fputs(error.what(), stderr);
    return 1;
}
