#include "policy/buckets.hpp"

#include <cmath>

namespace holdfast::policy {
namespace {

using holdfast::detail::shared_slot;

/// No more than is earned in 100 µs, and for all threads together no more than 1% of the burst.
std::uint64_t batch_size(double nanoseconds_per_token, double burst) {
    return static_cast<std::uint64_t>(
        std::clamp(std::min(100'000 / nanoseconds_per_token, burst / 100 / shared_slot), 1.0, 64.0));
}

}  // namespace

Buckets::Buckets(double nanoseconds_per_token, double burst, std::uint32_t max_keys)
    : nanoseconds_per_token_(nanoseconds_per_token),
      burst_(burst),
      max_keys_(max_keys),
      batch_(batch_size(nanoseconds_per_token, burst)),
      drawn_(batch_ > 1 ? std::make_unique<holdfast::detail::PerThread<std::uint64_t>>() : nullptr) {}

TokenRequest<Nanoseconds> Buckets::request(std::uint64_t tokens, Nanoseconds max_wait) const {
    // Rounding the cost up keeps within the rate. The capacity is scaled alike, to hold a whole burst.
    const auto amount = static_cast<double>(std::max<std::uint64_t>(tokens, 1));
    const double cost = std::ceil(amount * nanoseconds_per_token_);
    return {.cost = Nanoseconds{std::llround(cost)},
            .capacity = Nanoseconds{std::llround(cost * std::max(burst_ / amount, 1.0))},
            .max_wait = max_wait};
}

bool Buckets::take_drawn() {
    if (!drawn_) {
        return false;
    }
    std::uint64_t& drawn = (*drawn_)[holdfast::detail::thread_slot()].value;
    if (drawn == 0) {
        return false;
    }
    --drawn;
    return true;
}

Nanoseconds Buckets::take_unkeyed(std::uint64_t tokens, Nanoseconds max_wait, Nanoseconds now) {
    TokenRequest<Nanoseconds> asked = request(tokens, max_wait);
    // Tokens that threads have drawn are no longer in the bucket, so it must hold that many fewer.
    const Nanoseconds set_aside{
        std::llround(static_cast<double>((batch_ - 1) * shared_slot) * nanoseconds_per_token_)};
    asked.capacity = std::max(asked.capacity - set_aside, asked.cost);
    for (Nanoseconds before = full_at_.load();;) {
        Nanoseconds after = before;
        const Nanoseconds wait = asked.take(after, now);
        if (wait > max_wait || full_at_.compare_exchange_weak(before, after)) {
            return wait;
        }
    }
}

std::optional<Nanoseconds> Buckets::take(std::string_view key, std::uint64_t tokens, Nanoseconds max_wait,
                                         SteadyTime now) {
    const Nanoseconds time = now.time_since_epoch();
    if (key.empty()) {
        const unsigned slot = holdfast::detail::thread_slot();
        if (drawn_ && tokens == 1 && slot != shared_slot && take_unkeyed(batch_, {}, time).count() == 0) {
            drawn_->at(slot).value = batch_ - 1;
            return Nanoseconds{};
        }
        return take_unkeyed(tokens, max_wait, time);
    }
    const Lock lock(mutex_);
    if (now >= next_sweep_) {
        // A full bucket is the same as a new one, so forgetting it gives nobody extra tokens.
        std::erase_if(keyed_, [&](const auto& bucket) { return bucket.second <= time; });
        next_sweep_ = now + std::chrono::seconds{1};
    }
    auto bucket = keyed_.find(key);
    if (bucket == keyed_.end()) {
        if (keyed_.size() >= max_keys_) {
            return std::nullopt;
        }
        bucket = keyed_.emplace(key, Nanoseconds{}).first;
    }
    return request(tokens, max_wait).take(bucket->second, time);
}

std::size_t Buckets::keys() {
    const Lock lock(mutex_);
    return keyed_.size();
}

}  // namespace holdfast::policy
