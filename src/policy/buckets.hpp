#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include <holdfast/core/per_thread.hpp>
#include <holdfast/policy/shared_counter.hpp>

#include "core/mutex.hpp"

namespace holdfast::policy {

using Nanoseconds = std::chrono::nanoseconds;

/// The token buckets of one process, all of one rate and size. Thread-safe.
class Buckets {
public:
    Buckets(double nanoseconds_per_token, double burst, std::uint32_t max_keys);

    [[nodiscard]] TokenRequest<Nanoseconds> request(std::uint64_t tokens, Nanoseconds max_wait) const;

    /// Takes one token of the bucket with no key, if it is there now.
    [[nodiscard]] bool take_one(SteadyTime now);
    /// As `TokenRequest::take`. Nothing if the key is new and there is no room for it.
    [[nodiscard]] std::optional<Nanoseconds> take(std::string_view key, std::uint64_t tokens,
                                                  Nanoseconds max_wait, SteadyTime now);
    [[nodiscard]] std::size_t keys();

private:
    enum class Batching { not_yet, on, off };

    [[nodiscard, gnu::noinline]] bool draw_batch(Nanoseconds now);
    void end_batching(Nanoseconds now);
    [[nodiscard]] Nanoseconds take_unkeyed(TokenRequest<Nanoseconds> asked, Nanoseconds now);

    const double nanoseconds_per_token_;
    const double burst_;
    const std::uint32_t max_keys_;
    const TokenRequest<Nanoseconds> one_token_;
    /// At rates where threads would fight over `full_at_`, each draws this many tokens at a time.
    const std::int64_t batch_;
    /// The most that threads can have drawn and not used. The bucket holds that much less.
    const Nanoseconds set_aside_;
    const std::unique_ptr<holdfast::detail::PerThread<std::int64_t>> drawn_;
    std::atomic<Batching> batching_;
    std::atomic<Nanoseconds> full_at_{};

    Mutex mutex_;
    std::map<std::string, Nanoseconds, std::less<>> keyed_ HOLDFAST_GUARDED_BY(mutex_);
    SteadyTime next_sweep_ HOLDFAST_GUARDED_BY(mutex_);
};

}  // namespace holdfast::policy
