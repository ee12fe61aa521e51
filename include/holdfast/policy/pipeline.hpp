#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include <holdfast/policy/adaptive_limit.hpp>
#include <holdfast/policy/breaker.hpp>
#include <holdfast/policy/bulkhead.hpp>
#include <holdfast/policy/call.hpp>
#include <holdfast/policy/fallback.hpp>
#include <holdfast/policy/pool.hpp>
#include <holdfast/policy/rate_limiter.hpp>
#include <holdfast/policy/retry.hpp>
#include <holdfast/policy/shedder.hpp>

namespace holdfast::policy {

/// Starts another attempt beside one that is slow. The first answer wins, and the others are stopped.
struct HedgeOptions {
    Duration delay = std::chrono::seconds{1};
    /// The most attempts that run beside the first.
    std::uint32_t max_hedges = 1;

    [[nodiscard]] Result<> validate() const;
};

/// The policies for one dependency, from the outermost to the innermost. Those left out are off.
struct PipelineOptions {
    std::optional<FallbackOptions> fallback{};
    /// For the whole call, with its waits and retries. Zero: only the caller's deadline.
    Duration deadline{};
    /// Kept back from the caller's deadline, so that the caller has time to reply.
    Duration reserve{};
    std::optional<ShedOptions> shedding{};
    std::optional<RetryOptions> retry{};
    std::optional<HedgeOptions> hedge{};
    /// Pays for retries and hedges.
    RetryBudgetOptions budget{};
    /// A budget shared with other pipelines, used in place of one made from `budget`.
    std::optional<RetryBudget> shared_budget{};
    std::optional<BreakerOptions> breaker{};
    std::optional<RateLimitOptions> rate_limit{};
    std::optional<BulkheadOptions> bulkhead{};
    std::optional<AdaptiveOptions> adaptive{};
    /// For each attempt.
    Duration timeout = std::chrono::seconds{30};
    /// Where `run_pooled` does its work. Several pipelines may share one.
    std::optional<PoolBulkhead> pool{};

    [[nodiscard]] Result<> validate() const;
};

struct Policies;

namespace detail {

/// Set by the first of several attempts to succeed. Null when there is only one.
using Won = std::atomic<bool>*;

/// Holds the result of the attempt that succeeds, so that the rest of a pipeline need not know its type.
template <class R>
class Keeper {
public:
    std::optional<Error> offer(R&& result, Won won) {
        if (!result) {
            return std::move(result).error();
        }
        if (won == nullptr || !won->exchange(true)) {
            if constexpr (has_value) {
                kept_.emplace(*std::move(result));
            }
        }
        return std::nullopt;
    }

    R take(std::optional<Error>&& error) {
        if (error) {
            return fail(*std::move(error));
        }
        if constexpr (has_value) {
            return *std::move(kept_);
        } else {
            return {};
        }
    }

private:
    static constexpr bool has_value = !std::is_void_v<typename R::value_type>;
    std::optional<std::conditional_t<has_value, typename R::value_type, bool>> kept_;
};

/// A reference to the caller's work.
struct Body {
    void* work;
    std::optional<Error> (*run)(void* work, const Attempt& attempt, Won won);
};

}  // namespace detail

/// Runs calls to one dependency under its policies. Thread-safe. Copies share their state.
class Pipeline {
public:
    [[nodiscard]] static Result<Pipeline> create(std::string_view dependency, PipelineOptions options = {},
                                                 const Environment& environment = {});

    /// Calls `work(const Attempt&)`, which returns a Result, on this thread. A hedge calls it on another at
    /// the same time. No attempt is still running when this returns.
    ///
    /// Work that throws BadResult has failed with that error; any other throw is an unknown outcome. Work
    /// that succeeds after its timeout has succeeded.
    template <class Work>
    [[nodiscard]] std::invoke_result_t<Work&, const Attempt&> run(const Call& call, Work work) const {
        detail::Keeper<std::invoke_result_t<Work&, const Attempt&>> keeper;
        auto body = [&](const Attempt& attempt, detail::Won won) { return keeper.offer(work(attempt), won); };
        return keeper.take(execute(call, {&body, [](void* erased, const Attempt& attempt, detail::Won won) {
                                              return (*static_cast<decltype(body)*>(erased))(attempt, won);
                                          }}));
    }

    /// As `run`, for work that cannot be told to stop: each attempt is a `PoolBulkhead::run` of a copy of
    /// `work`, and the caller leaves it behind at the timeout. Fails if the pipeline has no pool.
    template <class Work>
    [[nodiscard]] std::invoke_result_t<Work&, const Deadline&> run_pooled(const Call& call, Work work) const {
        const std::optional<PoolBulkhead>& pool = options().pool;
        if (!pool) {
            return fail(Error::invalid_input("run_pooled needs a pipeline that has a pool"));
        }
        return run(call, [&](const Attempt& attempt) { return pool->run(attempt, work); });
    }

    /// `run`, then `cover`.
    template <class Work, class Substitute>
    [[nodiscard]] auto run_or(const Call& call, Work work, Substitute substitute) const {
        return cover(call, run(call, std::move(work)), std::move(substitute));
    }

    /// As `Fallback::cover`. A pipeline that declares no fallback never uses the substitute.
    template <class T, class Substitute>
    [[nodiscard]] Result<Answer<T>> cover(const Call& call, Result<T> result, Substitute substitute) const {
        if (const Fallback* declared = fallback()) {
            return declared->cover(call, std::move(result), std::move(substitute));
        }
        return std::move(result).map([](T value) { return Answer<T>{std::move(value)}; });
    }

    [[nodiscard]] const PipelineOptions& options() const;
    /// Its policies, for operators and gauges. Null for one that is off.
    [[nodiscard]] const CircuitBreaker* breaker() const;
    [[nodiscard]] const Bulkhead* bulkhead() const;
    [[nodiscard]] const AdaptiveLimit* adaptive_limit() const;
    [[nodiscard]] const Fallback* fallback() const;

private:
    friend Policies;
    explicit Pipeline(std::shared_ptr<const Policies> policies) : policies_(std::move(policies)) {}
    [[nodiscard]] std::optional<Error> execute(const Call& call, detail::Body body) const;

    std::shared_ptr<const Policies> policies_;
};

}  // namespace holdfast::policy
