#pragma once

#include "store/sqlite/tenant_rows.hpp"

namespace holdfast::detail::sqlite {

/// Which of a lane's next jobs may start.
struct Share {
    std::uint64_t jobs = 0;
    /// Any past the first so many must be urgent.
    std::uint64_t ordinary = std::numeric_limits<std::uint64_t>::max();
    std::uint32_t urgent_priority = 0;
};

/// How many of a tenant's jobs may start now, and when more may.
class TenantGate {
public:
    TenantGate(TenantRow& tenant, const Tier& limits, WallTime now);

    [[nodiscard]] Share allow(std::uint64_t wanted) const;
    void charge(std::uint64_t started);
    /// For a tenant that has no room: when it will have, or none if time alone will not tell.
    [[nodiscard]] std::optional<WallTime> opens_at() const;
    /// How many jobs have started in this window of its rate, and in the last.
    [[nodiscard]] std::pair<std::uint32_t, std::uint32_t> starts() const;

private:
    /// Token buckets go by microseconds.
    [[nodiscard]] std::int64_t full_at() const;
    [[nodiscard]] std::int64_t tokens() const;

    TenantRow& tenant_;
    Tier limits_;
    WallTime now_;
    std::int64_t now_micros_;
    WallTime window_;
    /// The time that a token takes to earn; zero if there is no rate.
    std::int64_t cost_ = 0;
    std::int64_t burst_ = 0;
};

}  // namespace holdfast::detail::sqlite
