#include "store/sqlite/tenant_gate.hpp"

#include "jobs/tenant_limits.hpp"

namespace holdfast::detail::sqlite {

TenantGate::TenantGate(TenantRow& tenant, const Tier& limits, WallTime now)
    : tenant_(tenant),
      limits_(limits_in_force(limits, tenant.pace.limit, tenant.pinned)),
      now_(now),
      now_micros_(now.time_since_epoch().count() * 1000),
      window_(now - now.time_since_epoch() % limits.rate.window) {
    if (const std::uint32_t rate = limits_.rate.max; rate > 0) {
        cost_ = (limits_.rate.window.count() * 1000 + rate - 1) / rate;
        burst_ = std::clamp(limits_.burst > 0 ? limits_.burst : rate / 10, 1U, rate);
        // The bucket is never less than empty, though the rate was raised or the clock set back.
        tenant.full_at = std::min(tenant.full_at, now_micros_ + (cost_ * burst_));
    }
}

std::int64_t TenantGate::full_at() const {
    return std::max(tenant_.full_at, now_micros_);
}

std::int64_t TenantGate::tokens() const {
    return (now_micros_ + (cost_ * burst_) - full_at()) / cost_;
}

Share TenantGate::allow(std::uint64_t wanted) const {
    if (tenant_.paused || tenant_.cooldown_until > now_) {
        return {};
    }
    Share share{.jobs = tenant_.probing.allow(wanted, now_), .urgent_priority = limits_.urgent_priority};
    if (cost_ > 0) {
        share.jobs = std::min(share.jobs, static_cast<std::uint64_t>(tokens()));
    }
    if (const std::uint64_t limit = limits_.concurrency; limit > 0) {
        const auto free_of = [this](std::uint64_t slots) { return slots - std::min(slots, tenant_.active); };
        share.jobs = std::min(share.jobs, free_of(limit));
        share.ordinary = free_of(limit - std::min<std::uint64_t>(limits_.headroom, limit - 1));
    }
    return share;
}

std::pair<std::uint32_t, std::uint32_t> TenantGate::starts() const {
    if (tenant_.window == window_) {
        return {tenant_.started, tenant_.started_before};
    }
    return {0, tenant_.window == window_ - limits_.rate.window ? tenant_.started : 0};
}

void TenantGate::charge(std::uint64_t started) {
    if (started == 0) {
        return;
    }
    tenant_.backlog -= started;
    tenant_.active += started;
    std::tie(tenant_.started, tenant_.started_before) = starts();
    tenant_.started += static_cast<std::uint32_t>(started);
    tenant_.window = window_;
    if (cost_ > 0) {
        tenant_.full_at = full_at() + (cost_ * static_cast<std::int64_t>(started));
    }
    tenant_.probing.start(now_);
}

std::optional<WallTime> TenantGate::opens_at() const {
    WallTime due = std::max(tenant_.cooldown_until, tenant_.probing.next);
    if (cost_ > 0 && tokens() == 0) {
        // Waiting a moment for up to half of the burst makes for fewer commits, and wastes no token.
        const std::int64_t first = full_at() - (cost_ * (burst_ - 1));
        const std::int64_t half = full_at() - (cost_ * (burst_ - (burst_ / 2)));
        const std::chrono::microseconds ready{std::max(first, std::min(half, now_micros_ + 100'000))};
        due = std::max(due, WallTime{std::chrono::ceil<Duration>(ready)});
    }
    return due > now_ && !tenant_.paused ? std::optional(due) : std::nullopt;
}

}  // namespace holdfast::detail::sqlite
