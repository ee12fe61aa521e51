#include "soak/soak.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <random>

#include <fmt/core.h>

#include <holdfast/holdfast.hpp>

#include "soak/cast.hpp"
#include "support/eventually.hpp"

namespace holdfast::testing {
namespace {

/// One fault: it strikes, lasts for `time`, and is mended.
struct Blow {
    Cast& cast;
    std::mt19937_64& random;
    Duration time;

    void last() const { std::this_thread::sleep_for(time); }

    void kill() const {
        const std::size_t victim = random() % (Cast::size - 1);
        cast.excuse(victim);
        cast.restart(victim);
    }

    void freeze() const {
        const std::size_t victim = 1 + (random() % (Cast::size - 1));
        cast.excuse(victim);
        cast.process(victim).signal(SIGSTOP);
        last();
        cast.process(victim).signal(SIGCONT);
    }

    static void limit_files(pid_t process, rlim_t bytes) {
        const rlimit limit{.rlim_cur = bytes, .rlim_max = RLIM_INFINITY};
        if (::prlimit(process, RLIMIT_FSIZE, &limit, nullptr) != 0) {
            throw BadResult(system_error("cannot limit the size of files", errno));
        }
    }

    void fill_disk() const {
        if (cast.redis) {
            // A Redis that syncs every write ends when one fails.
            limit_files(cast.redis->pid(), 1);
            last();
            cast.redis->restart();
            return;
        }
        for (const rlim_t bytes : {rlim_t{1}, RLIM_INFINITY}) {
            for (std::size_t actor = 0; actor < Cast::size; ++actor) {
                limit_files(cast.process(actor).pid(), bytes);
            }
            std::this_thread::sleep_for(bytes == 1 ? time : Duration{});
        }
    }

    void step_clock() const {
        for (std::size_t actor = 0; cast.redis && actor < Cast::size; ++actor) {
            // Leases are keys, which a step forward makes expire.
            cast.excuse(actor);
        }
        // An hour back and then forward again: what falls due meanwhile waits for the second step.
        cast.step_clock(-3600);
        last();
        cast.step_clock(0);
    }

    void cut_connections() const {
        using Kind = ops::Fault::Kind;
        const ops::Chaos& chaos = cast.proxy->chaos();
        check(chaos.add(
            {.kind = std::array{Kind::drop_reply, Kind::cut_request, Kind::cut_reply}.at(random() % 3),
             .rate = 0.02}));
        last();
        chaos.clear();
        chaos.disconnect();
    }

    void kill_redis() const {
        cast.redis->kill();
        last();
        cast.redis->restart();
    }

    void fill_memory() const {
        cast.redis->call({"CONFIG", "SET", "maxmemory", "1"});
        last();
        cast.redis->call({"CONFIG", "SET", "maxmemory", "0"});
    }
};

SoakOutcome::Sample take_sample(Cast& cast) {
    namespace fs = std::filesystem;
    const pid_t survivor = cast.process(Cast::size - 1).pid();
    const std::string store = cast.store_url();
    return {.resident_bytes = static_cast<double>(process_status(survivor, "VmRSS")) * 1024,
            .descriptors = static_cast<double>(
                std::distance(fs::directory_iterator(fmt::format("/proc/{}/fd", survivor)), {})),
            .store_bytes = cast.redis
                               ? std::stod(cast.redis->info("used_memory"))
                               : static_cast<double>(fs::file_size(store) + fs::file_size(store + "-wal"))};
}

/// Stops the producer, and lets the workers finish.
std::uint64_t count_unfinished(Cast& cast) {
    cast.process(0).signal(SIGTERM);
    cast.process(0).wait();
    const Client client = Client::open(cast.store_url()).value();
    std::uint64_t left = 0;
    std::ignore = eventually([&] {
        left = 0;
        for (const char* queue : {"work", "receipts"}) {
            const QueueStatus status = client.queue(queue).status().value();
            left += status.total() - status.count(JobState::completed);
        }
        return left == 0;
    });
    if (left > 0) {
        const std::string program = HOLDFAST_BINARY_DIR "/bin/holdfast";
        for (const char* view : {"status", "tenant"}) {
            fmt::print("{}", run_process({program, view, "--store", cast.store_url()}).out);
        }
    }
    return left;
}

}  // namespace

SoakOutcome run_soak(const Soak& soak) {
    std::vector<std::pair<std::string, void (Blow::*)() const>> kinds{{"kills", &Blow::kill},
                                                                      {"freezes", &Blow::freeze},
                                                                      {"full disks", &Blow::fill_disk},
                                                                      {"clock steps", &Blow::step_clock}};
    if (soak.on_redis) {
        kinds.insert(kinds.end(), {{"cut connections", &Blow::cut_connections},
                                   {"kills of Redis", &Blow::kill_redis},
                                   {"full memories", &Blow::fill_memory}});
    }
    std::mt19937_64 random(soak.seed);
    Cast cast(soak);
    SoakOutcome outcome;
    const SteadyTime end = std::chrono::steady_clock::now() + soak.length;
    while (outcome.faults.empty() || std::chrono::steady_clock::now() < end) {
        std::ranges::shuffle(kinds, random);
        for (const auto& [name, strike] : kinds) {
            (Blow{cast, random, soak.lease * static_cast<int>(5 + (random() % 26)) / 10}.*strike)();
            ++outcome.faults[name];
            cast.await_progress();
            std::this_thread::sleep_for(soak.lease * static_cast<int>(random() % 15) / 10);
            outcome.samples.push_back(take_sample(cast));
        }
    }
    outcome.unfinished = count_unfinished(cast);
    outcome.verdict = cast.judge();
    return outcome;
}

}  // namespace holdfast::testing
