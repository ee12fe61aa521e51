#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <holdfast/policy/call.hpp>
#include <holdfast/policy/shared_counter.hpp>

namespace holdfast::policy {

/// Makes a rate limit hold for all processes together. They must agree on the dependency's name and rate.
struct SharedLimitOptions {
    enum class WhenDown { allow, refuse, local_share };

    std::shared_ptr<SharedCounter> counter{};
    /// Keeps apart the buckets of limiters for one dependency, such as each tenant's own.
    std::string scope{};
    Duration timeout{50};
    WhenDown when_down = WhenDown::local_share;
    /// The part of the rate and burst that this process may use by itself.
    double local_share = 0.1;
    /// After a failure the store is left alone for this long, so that not every call pays the timeout.
    Duration recheck_after = std::chrono::seconds{1};

    [[nodiscard]] Result<> validate() const;
};

struct RateLimitOptions {
    /// Which part of a `Call` picks its bucket in a pipeline.
    enum class Key { none, tenant, actor, operation };

    /// Tokens earned in each period.
    double limit = 100;
    Duration period = std::chrono::seconds{1};
    /// The most that a bucket holds, and what it starts with. Zero: `limit`, or 1 if that is more.
    double burst = 0;
    /// How long a call may wait for its token. Zero: it is refused at once.
    Duration max_wait{};
    Key key = Key::none;
    /// A key is forgotten once its bucket is full again. While this many are held, new ones are refused.
    std::uint32_t max_keys = 100'000;
    std::optional<SharedLimitOptions> shared{};

    [[nodiscard]] Result<> validate() const;
};

struct TokenClaim {
    /// Each key has its own bucket. At most 1,024 bytes.
    std::string_view key{};
    /// At most the burst.
    std::uint64_t tokens = 1;
    Deadline deadline{};
};

/// Token buckets. Refusals have the code `rate_limited` and say how long to wait. Thread-safe. Copies share
/// the buckets.
class RateLimiter {
public:
    [[nodiscard]] static Result<RateLimiter> create(std::string_view dependency,
                                                    RateLimitOptions options = {},
                                                    const Environment& environment = {});

    /// Takes the tokens, sleeping up to `max_wait` for them. They are spent, so there is nothing to return.
    [[nodiscard]] Result<> acquire(const TokenClaim& claim = {}, const std::stop_token& stop = {}) const;
    /// Takes the tokens, and returns how long the caller must wait before it uses them.
    [[nodiscard]] Result<std::chrono::nanoseconds> reserve(const TokenClaim& claim, SteadyTime now) const;

    /// How many keys this process holds.
    [[nodiscard]] std::size_t keys() const;

private:
    struct State;
    explicit RateLimiter(std::shared_ptr<State> state) : state_(std::move(state)) {}
    std::shared_ptr<State> state_;
};

}  // namespace holdfast::policy
