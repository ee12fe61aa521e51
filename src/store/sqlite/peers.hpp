#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>

#include "core/file.hpp"

namespace holdfast::detail::sqlite {

/// The file beside the database through which processes wake each other and see who is alive. It holds no
/// data. Thread-safe.
class Peers {
public:
    /// A set of channels. Queues share them, so a ring may be meant for another.
    using Channels = std::uint32_t;
    /// How often some channels have rung.
    using Rings = std::uint32_t;

    explicit Peers(const std::string& database_path);
    Peers(const Peers&) = delete;
    Peers& operator=(const Peers&) = delete;
    ~Peers();

    /// Rung when a queue may have a job to claim, and when it has new events.
    [[nodiscard]] static Channels work_channel(std::string_view queue);
    [[nodiscard]] static Channels event_channel(std::string_view queue);

    void ring(Channels channels) const;
    [[nodiscard]] Rings rings(Channels channels) const;
    /// Blocks until `channels` have rung more often than `seen`, or until `deadline` or `stop`.
    void wait(Channels channels, Rings seen, std::optional<SteadyTime> deadline,
              const std::stop_token& stop = {}) const;

    /// A mark that no one else has, and the one that a name stands for.
    [[nodiscard]] static std::int64_t new_mark();
    [[nodiscard]] static std::int64_t mark_of(std::string_view name);
    /// Holds a mark for as long as any process has the descriptor open. Many may hold the same one.
    [[nodiscard]] FileDescriptor hold(std::int64_t mark) const;
    [[nodiscard]] bool is_held(std::int64_t mark) const;

private:
    struct Bell {
        /// Waiters sleep on this one word, each for its own channels.
        std::atomic<std::uint32_t> any;
        std::array<std::atomic<std::uint32_t>, 32> channels;
    };

    void wake(Channels channels) const;

    std::string path_;
    FileDescriptor file_;
    Bell* bell_ = nullptr;
};

}  // namespace holdfast::detail::sqlite
