#pragma once

#include <array>
#include <thread>

#include <holdfast/ops/chaos.hpp>

#include "core/file.hpp"
#include "core/mutex.hpp"
#include "soak/soak.hpp"
#include "support/redis_server.hpp"

namespace holdfast::testing {

/// A soak's processes, and the history that they write.
class Cast {
public:
    /// The first is the producer, and the last is never killed.
    static constexpr std::size_t size = 4;

    explicit Cast(const Soak& soak);
    Cast(const Cast&) = delete;
    Cast& operator=(const Cast&) = delete;
    ~Cast();

    /// Replaces an actor, by `kill -9`, and waits until the new one has done something.
    void restart(std::size_t actor);
    [[nodiscard]] Process& process(std::size_t actor) { return *actors_.at(actor).process; }
    /// The actor may lose the jobs that it holds now.
    void excuse(std::size_t actor);
    void step_clock(long seconds) const;
    /// Waits until more runs have begun. Throws if none do, or if an actor has ended.
    void await_progress();
    /// The store, reached directly.
    [[nodiscard]] std::string store_url() const;
    /// Once all is done.
    [[nodiscard]] History::Verdict judge();

    TempFolder folder;
    std::optional<RedisServer> redis;
    std::optional<ops::ChaosProxy> proxy;

private:
    struct Member {
        std::string name;
        std::optional<Process> process;
    };

    void listen();
    [[nodiscard]] std::size_t lines_of(const std::string& actor);

    Duration lease_;
    FileDescriptor socket_;
    Mutex mutex_;
    History history_ HOLDFAST_GUARDED_BY(mutex_);
    std::map<std::string, std::size_t> lines_ HOLDFAST_GUARDED_BY(mutex_);
    std::thread listener_;
    std::array<Member, size> actors_;
    int started_ = 0;
};

}  // namespace holdfast::testing
