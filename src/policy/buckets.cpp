#include "policy/buckets.hpp"

#include <cmath>

namespace holdfast::policy {
namespace {

using holdfast::detail::shared_slot;

/// No more than is earned in 100 µs, and for all threads together no more than 1% of the burst.
std::int64_t batch_size(double nanoseconds_per_token, double burst) {
    return static_cast<std::int64_t>(
        std::clamp(std::min(100'000 / nanoseconds_per_token, burst / 100 / shared_slot), 1.0, 64.0));
}

}  // namespace

Buckets::Buckets(double nanoseconds_per_token, double burst, std::uint32_t max_keys)
    : nanoseconds_per_token_(nanoseconds_per_token),
      burst_(burst),
      max_keys_(max_keys),
      one_token_(request(1, {})),
      batch_(batch_size(nanoseconds_per_token, burst)),
      set_aside_(one_token_.cost * (batch_ - 1) * shared_slot),
      drawn_(batch_ > 1 ? std::make_unique<holdfast::detail::PerThread<std::int64_t>>() : nullptr),
      batching_(batch_ > 1 ? Batching::not_yet : Batching::off) {}

TokenRequest<Nanoseconds> Buckets::request(std::uint64_t tokens, Nanoseconds max_wait) const {
    // Rounding the cost up keeps within the rate. The capacity is scaled alike, to hold a whole burst.
    const auto amount = static_cast<double>(std::max<std::uint64_t>(tokens, 1));
    const double cost = std::ceil(amount * nanoseconds_per_token_);
    return {.cost = Nanoseconds{std::llround(cost)},
            .capacity = Nanoseconds{std::llround(cost * std::max(burst_ / amount, 1.0))},
            .max_wait = max_wait};
}

bool Buckets::take_one(SteadyTime now) {
    if (batching_ != Batching::off) {
        std::int64_t& drawn = (*drawn_)[holdfast::detail::thread_slot()].value;
        if (drawn > 0) [[likely]] {
            --drawn;
            return true;
        }
        if (draw_batch(now.time_since_epoch())) {
            drawn = batch_ - 1;
            return true;
        }
    }
    return take_unkeyed(one_token_, now.time_since_epoch()).count() == 0;
}

bool Buckets::draw_batch(Nanoseconds now) {
    Batching state = batching_;
    if (state == Batching::not_yet) {
        batching_.compare_exchange_strong(state, Batching::on);
    }
    // A batch costs exactly what its tokens would singly, or the two would disagree on the bucket's size.
    return state != Batching::off && holdfast::detail::thread_slot() != shared_slot &&
           take_unkeyed({.cost = one_token_.cost * batch_, .capacity = one_token_.capacity}, now).count() ==
               0;
}

/// Drawn tokens cannot be called back, so they become void, and are charged as if all were used now.
void Buckets::end_batching(Nanoseconds now) {
    Batching state = Batching::not_yet;
    if (batching_.compare_exchange_strong(state, Batching::off) || state == Batching::off) {
        return;
    }
    Nanoseconds before = full_at_;
    while (!full_at_.compare_exchange_weak(before, std::max(before, now) + set_aside_)) {
    }
    batching_ = Batching::off;
}

Nanoseconds Buckets::take_unkeyed(TokenRequest<Nanoseconds> asked, Nanoseconds now) {
    if (batching_ != Batching::off) {
        asked.capacity -= set_aside_;
    }
    for (Nanoseconds before = full_at_.load();;) {
        Nanoseconds after = before;
        const Nanoseconds wait = asked.take(after, now);
        if (wait > asked.max_wait || full_at_.compare_exchange_weak(before, after)) {
            return wait;
        }
    }
}

std::optional<Nanoseconds> Buckets::take(std::string_view key, std::uint64_t tokens, Nanoseconds max_wait,
                                         SteadyTime now) {
    const Nanoseconds time = now.time_since_epoch();
    const TokenRequest<Nanoseconds> asked = request(tokens, max_wait);
    if (key.empty()) {
        if (asked.cost > asked.capacity - set_aside_) {
            // This claim needs the part of the burst that is set aside.
            end_batching(time);
        }
        return take_unkeyed(asked, time);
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
    return asked.take(bucket->second, time);
}

std::size_t Buckets::keys() {
    const Lock lock(mutex_);
    return keyed_.size();
}

}  // namespace holdfast::policy
