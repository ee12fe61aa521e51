#pragma once

#include <atomic>
#include <functional>
#include <stop_token>

#include <holdfast/postgres/pool.hpp>

#include "postgres/connection.hpp"

namespace holdfast::postgres {

/// For each of a relay's calls that no lease bounds.
inline constexpr Duration relay_call_timeout = std::chrono::seconds{10};

/// A relay's own session. It holds the lock that shows that the relay is alive, and says when to look for
/// events: on a NOTIFY, or in a rush by the clock. One thread listens, and any may call the rest.
class Listener {
public:
    Listener(const Pool& pool, Duration poll, std::function<void()> look)
        : pool_(pool), poll_(poll), look_(std::move(look)) {}

    /// Connects, and calls `look` whenever there may be events. After an error the session is closed; after
    /// `stop` it stays open, for the claims that are still being worked on. `wake`, a file descriptor, can be
    /// read once `stop` is requested.
    [[nodiscard]] Result<> listen(const std::stop_token& stop, int wake);

    /// The session's lock. It changes with each new session.
    [[nodiscard]] std::int64_t id() const { return id_; }
    [[nodiscard]] bool is_listening() const { return is_listening_; }
    /// If so, the next look comes soon in any case.
    [[nodiscard]] bool is_rushed() const { return is_rushed_; }
    /// A rush lasts for as long as enough events are claimed.
    void count_claimed(std::size_t events) { claimed_ += events; }

private:
    [[nodiscard]] Result<> hold_session(const std::stop_token& stop, int wake);
    [[nodiscard]] Result<> sleep_until_rush(const std::stop_token& stop, int wake);
    [[nodiscard]] Result<> serve_rush(const std::stop_token& stop, int wake);

    const Pool& pool_;
    const Duration poll_;
    const std::function<void()> look_;
    std::unique_ptr<Connection> session_;
    std::atomic<std::int64_t> id_ = 0;
    std::atomic<bool> is_listening_ = false;
    std::atomic<bool> is_rushed_ = false;
    std::atomic<std::size_t> claimed_ = 0;
};

}  // namespace holdfast::postgres
