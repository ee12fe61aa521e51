#pragma once

#include <algorithm>

#include "jobs/session.hpp"

namespace holdfast::detail::sqlite {

/// An open breaker's hold on a queue or a tenant.
struct Probing {
    /// Any job that has started since then is a probe. None if there is no hold.
    std::optional<WallTime> from{};
    /// When one job may start.
    WallTime next{};
    Duration wait{};

    [[nodiscard]] std::uint64_t allow(std::uint64_t wanted, WallTime now) const {
        return from ? std::min<std::uint64_t>(wanted, now >= next ? 1 : 0) : wanted;
    }

    void start(WallTime now) { next = from ? now + wait : next; }

    /// A job that began at `started` has been settled.
    void settle(const std::optional<Holdup>& holdup, bool completed, WallTime started, WallTime now) {
        const bool was_probe = from && started >= *from;
        if (holdup && holdup->cause == Holdup::Cause::breaker) {
            wait = holdup->wait;
            next = from && !was_probe ? std::max(next, now + wait) : now + wait;
            from = from.value_or(next);
        } else if (was_probe && completed) {
            *this = {};
        } else if (was_probe) {
            next = now;
        }
    }

    bool operator==(const Probing&) const = default;
};

}  // namespace holdfast::detail::sqlite
