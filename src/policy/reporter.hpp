#pragma once

#include <ctime>
#include <string>
#include <string_view>

#include <holdfast/policy/call.hpp>

namespace holdfast::policy {

/// The most of anything that a policy counts: calls, waiters, keys.
inline constexpr std::uint32_t max_count = 1'000'000;

/// A policy's surroundings, with metrics and errors that carry the name of its dependency.
class Reporter {
public:
    Reporter(std::string_view dependency, Environment environment)
        : dependency_(dependency), environment_(std::move(environment)) {}

    [[nodiscard]] const std::string& dependency() const { return dependency_; }
    [[nodiscard]] const Clock& clock() const { return *environment_.clock; }
    [[nodiscard]] SteadyTime now() const {
        if (!on_system_clock_) [[unlikely]] {
            return environment_.clock->steady();
        }
        // The same reading, two calls nearer: they would be a twentieth of what a pipeline costs.
        timespec time;
        ::clock_gettime(CLOCK_MONOTONIC, &time);
        return SteadyTime{std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec}};
    }
    void sleep(std::chrono::nanoseconds time, const std::stop_token& stop) const;

    [[nodiscard]] Counter& counter(std::string_view name, std::string_view help, Labels labels = {}) const;
    [[nodiscard]] Histogram& histogram(std::string_view name, std::string_view help) const;
    [[nodiscard]] Metrics::Watch gauge(std::string_view name, std::string_view help,
                                       std::function<double()> read, Labels labels = {}) const;

    /// Counts, logs and describes a refusal.
    [[nodiscard, gnu::cold, gnu::noinline]] Error refuse(Counter& refusals, ErrorCode code,
                                                         std::string_view reason,
                                                         std::chrono::nanoseconds retry_after = {}) const;
    /// The error for a caller that was told to stop before its work began.
    [[nodiscard, gnu::cold, gnu::noinline]] Error stopped() const;

private:
    [[nodiscard]] Labels named(Labels labels) const;

    std::string dependency_;
    Environment environment_;
    bool on_system_clock_ = environment_.clock == &Clock::system();
};

}  // namespace holdfast::policy
