#include <array>
#include <cmath>

#include <holdfast/core/log.hpp>
#include <holdfast/policy/rate_limiter.hpp>

#include "core/range.hpp"
#include "core/try.hpp"
#include "policy/buckets.hpp"
#include "policy/reporter.hpp"

namespace holdfast::policy {
namespace {

double burst_of(const RateLimitOptions& options) {
    return options.burst > 0 ? options.burst : std::max(options.limit, 1.0);
}

double nanoseconds_per_token(const RateLimitOptions& options) {
    return static_cast<double>(Nanoseconds{options.period}.count()) / options.limit;
}

}  // namespace

Result<> SharedLimitOptions::validate() const {
    HOLDFAST_TRY(validate_timeout("the store's timeout", timeout));
    HOLDFAST_TRY(validate_range("the local share", local_share, 0.0001, 1));
    return validate_duration("the time until the store is asked again", recheck_after);
}

Result<> RateLimitOptions::validate() const {
    HOLDFAST_TRY(validate_range("the rate limit", limit, 0.001, 1e12));
    HOLDFAST_TRY(validate_timeout("the period", period));
    HOLDFAST_TRY(burst == 0 ? Result<>() : validate_range("the burst", burst, 1, 1e12));
    HOLDFAST_TRY(validate_range("the longest wait", max_wait, {}, longest_token_wait));
    HOLDFAST_TRY(validate_range("the number of keys", max_keys, 1, max_count));
    HOLDFAST_TRY(shared ? shared->validate() : Result<>());
    const double slowest = std::max(burst_of(*this), shared ? 1 / shared->local_share : 1);
    if (slowest * nanoseconds_per_token(*this) > static_cast<double>(Nanoseconds{max_duration}.count())) {
        return fail(Error::invalid_input("at this rate the bucket would take over ten years to fill"));
    }
    return {};
}

struct RateLimiter::State {
    using WhenDown = SharedLimitOptions::WhenDown;

    State(Reporter its_reporter, RateLimitOptions its_options)
        : reporter(std::move(its_reporter)), options(std::move(its_options)) {
        if (options.shared) {
            const double part = options.shared->local_share;
            share.emplace(nanoseconds_per_token(options) / part, burst_of(options) * part, options.max_keys);
        }
    }

    [[gnu::noinline]] Result<Nanoseconds> reserve(const TokenClaim& claim, SteadyTime now) {
        HOLDFAST_TRY(validate_range("the length of a rate limit's key", claim.key.size(), 0, 1024));
        HOLDFAST_TRY(
            validate_range("the number of tokens", static_cast<double>(claim.tokens), 1, burst_of(options)));
        const auto max_wait = std::clamp<Nanoseconds>(claim.deadline.time() - now, {}, options.max_wait);
        if (!options.shared) {
            return judge(buckets.take(claim.key, claim.tokens, max_wait, now), max_wait);
        }
        if (const auto wait = ask_store(claim, max_wait, now)) {
            return judge(wait, max_wait);
        }
        switch (options.shared->when_down) {
            case WhenDown::allow:
                return Nanoseconds{};
            case WhenDown::local_share:
                return judge(share->take(claim.key, claim.tokens, max_wait, now), max_wait);
            default:
                return fail(reporter.refuse(refusals, ErrorCode::overloaded, "the rate limit's store is down",
                                            options.shared->recheck_after));
        }
    }

    [[nodiscard]] Result<Nanoseconds> judge(std::optional<Nanoseconds> wait, Nanoseconds max_wait) const {
        if (!wait) {
            return fail(reporter.refuse(refusals, ErrorCode::overloaded, "the rate limit has too many keys",
                                        std::chrono::seconds{1}));
        }
        if (*wait > max_wait) {
            return fail(
                reporter.refuse(refusals, ErrorCode::rate_limited, "the rate limit is reached", *wait));
        }
        return *wait;
    }

    std::optional<Nanoseconds> ask_store(const TokenClaim& claim, Nanoseconds max_wait, SteadyTime now) {
        using Time = SharedCounter::Time;
        const SharedLimitOptions& shared = *options.shared;
        // While the store is down, only the caller that moves the time of the next check makes this one.
        SteadyTime check_at = down_until.load();
        const bool was_down = check_at != SteadyTime{};
        if (was_down &&
            (now < check_at || !down_until.compare_exchange_strong(check_at, now + shared.timeout))) {
            return std::nullopt;
        }
        const Time cost = std::chrono::ceil<Time>(buckets.request(claim.tokens, max_wait).cost);
        const double claims_in_burst = burst_of(options) / static_cast<double>(claim.tokens);
        const std::string& name = reporter.dependency();
        const auto wait = shared.counter->take(
            fmt::format("{}:{}:{}:{}:{}", name.size(), name, shared.scope.size(), shared.scope, claim.key),
            {.cost = cost,
             .capacity = Time{std::llround(static_cast<double>(cost.count()) * claims_in_burst)},
             .max_wait = std::chrono::floor<Time>(max_wait)},
            shared.timeout);
        down_until = wait ? SteadyTime{} : reporter.now() + shared.recheck_after;
        if (wait) {
            return *wait;
        }
        store_failures.add();
        log(was_down ? LogLevel::info : LogLevel::warning, "the rate limit's store failed",
            {{"dependency", name}, {"reason", wait.error().message}});
        return std::nullopt;
    }

    [[nodiscard]] std::size_t keys() { return share ? share->keys() : buckets.keys(); }

    const Reporter reporter;
    const RateLimitOptions options;
    Buckets buckets{nanoseconds_per_token(options), burst_of(options), options.max_keys};
    std::optional<Buckets> share;
    std::atomic<SteadyTime> down_until{};

    static constexpr auto scopes = std::to_array({"all", "tenant", "actor", "operation"});
    Counter& refusals = reporter.counter("holdfast_rate_limited_total", "Calls refused by a rate limit.",
                                         {{"scope", scopes.at(static_cast<std::size_t>(options.key))}});
    Counter& store_failures = reporter.counter("holdfast_rate_limit_store_failures_total",
                                               "Failed calls to a shared limit's store.");
};

Result<RateLimiter> RateLimiter::create(std::string_view dependency, RateLimitOptions options,
                                        const Environment& environment) {
    HOLDFAST_TRY(options.validate());
    if (options.shared && !options.shared->counter) {
        return fail(Error::invalid_input("a shared rate limit needs a store's counter"));
    }
    return RateLimiter(std::make_shared<State>(Reporter(dependency, environment), std::move(options)));
}

Result<Nanoseconds> RateLimiter::reserve(const TokenClaim& claim, SteadyTime now) const {
    if (claim.key.empty() && claim.tokens == 1 && !state_->options.shared && state_->buckets.take_one(now))
        [[likely]] {
        return Nanoseconds{};
    }
    // A copy made only here lets the way above keep the claim in registers.
    return state_->reserve({claim.key, claim.tokens, claim.deadline}, now);
}

Result<> RateLimiter::acquire(const TokenClaim& claim, const std::stop_token& stop) const {
    const Reporter& reporter = state_->reporter;
    reporter.sleep(HOLDFAST_TRY(reserve(claim, reporter.now())), stop);
    return stop.stop_requested() ? fail(reporter.stopped()) : Result<>();
}

std::size_t RateLimiter::keys() const {
    return state_->keys();
}

}  // namespace holdfast::policy
