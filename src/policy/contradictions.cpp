#include <fmt/core.h>

#include "policy/catalog_file.hpp"

namespace holdfast::policy {
namespace {

class Findings {
public:
    /// Adds `text`, with the two durations in it, if `first` is not below `second`.
    void unless_below(Duration first, Duration second, fmt::format_string<std::string, std::string> text) {
        if (first >= second) {
            add(fmt::format(text, format_duration(first), format_duration(second)));
        }
    }
    void add(std::string text) { found_.push_back(std::move(text)); }
    [[nodiscard]] std::vector<std::string> take() { return std::move(found_); }

private:
    std::vector<std::string> found_;
};

void check_deadline(const PipelineOptions& options, Findings& findings) {
    if (options.timeout > options.deadline) {
        findings.unless_below(options.timeout, options.deadline,
                              "timeout {} is longer than deadline {}, so it never applies");
    } else if (options.retry && options.retry->max_attempts > 1) {
        findings.unless_below(
            options.timeout + options.retry->backoff.after(1, 1), options.deadline,
            "a timeout and the first backoff take {} of deadline {}, so a timeout is never retried");
    }
    if (options.bulkhead) {
        findings.unless_below(options.bulkhead->max_wait, options.deadline,
                              "the bulkhead's maxWait {} leaves nothing of deadline {}");
    }
    if (options.rate_limit) {
        findings.unless_below(options.rate_limit->max_wait, options.deadline,
                              "the rate limit's maxWait {} leaves nothing of deadline {}");
    }
}

void check_breaker(const BreakerOptions& breaker, Duration timeout, Findings& findings) {
    findings.unless_below(
        breaker.slow_call, timeout,
        "slowCallDuration {} is not below timeout {}, so a call times out before it is slow");
    if (timeout > breaker.probe_timeout) {
        findings.unless_below(
            timeout, breaker.probe_timeout,
            "timeout {} is longer than probeTimeout {}, so a healthy probe can be given up");
    }
    if (breaker.max_open_wait > Duration{} && breaker.open_wait > breaker.max_open_wait) {
        findings.unless_below(breaker.open_wait, breaker.max_open_wait,
                              "waitOpen {} is longer than maxWaitOpen {}");
    }
}

void check_capacity(const PipelineOptions& options, Findings& findings) {
    const std::uint32_t places = options.bulkhead->max_calls;
    if (options.adaptive && options.adaptive->range.min > places) {
        findings.add(
            fmt::format("the adaptive limit's min {} is above maxConcurrentCalls {}, so it never applies",
                        options.adaptive->range.min, places));
    }
    if (options.hedge && places == 1) {
        findings.add("maxConcurrentCalls 1 leaves no place for a hedge");
    }
}

}  // namespace

std::vector<std::string> find_contradictions(const PipelineOptions& options) {
    Findings findings;
    if (options.deadline > Duration{}) {
        check_deadline(options, findings);
    }
    if (options.breaker) {
        check_breaker(*options.breaker, options.timeout, findings);
    }
    if (options.bulkhead) {
        check_capacity(options, findings);
    }
    if (options.hedge) {
        findings.unless_below(options.hedge->delay, options.timeout,
                              "the hedge's delay {} is not below timeout {}, so no hedge starts");
    }
    if (options.rate_limit && options.rate_limit->shared) {
        findings.unless_below(options.rate_limit->shared->timeout, options.timeout,
                              "the shared limit's timeout {} is not below the call's own timeout {}");
    }
    return findings.take();
}

}  // namespace holdfast::policy
