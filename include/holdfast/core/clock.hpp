#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace holdfast {

using Duration = std::chrono::milliseconds;
using WallTime = std::chrono::sys_time<Duration>;
using SteadyTime = std::chrono::steady_clock::time_point;

/// The source of time, which tests replace. Thread-safe.
class Clock {
public:
    Clock() = default;
    Clock(const Clock&) = delete;
    Clock& operator=(const Clock&) = delete;
    virtual ~Clock() = default;

    /// The calendar time. It may be stepped in either direction.
    [[nodiscard]] virtual WallTime wall() const = 0;
    /// A time that is never stepped, and is the same for all processes on this machine.
    [[nodiscard]] virtual SteadyTime steady() const = 0;

    /// The operating system's clock. It outlives everything that uses it.
    [[nodiscard]] static const Clock& system();
};

/// A clock that moves only when told to.
class ManualClock final : public Clock {
public:
    explicit ManualClock(WallTime start = WallTime{Duration{1'800'000'000'000}}) : start_(start) {}

    [[nodiscard]] WallTime wall() const override {
        return start_ + std::chrono::floor<Duration>(elapsed()) + Duration{stepped_.load()};
    }
    [[nodiscard]] SteadyTime steady() const override { return SteadyTime{std::chrono::hours{1}} + elapsed(); }

    /// Lets time pass.
    void advance(std::chrono::nanoseconds time) { elapsed_ += time.count(); }
    /// Sets the calendar time forward or back, as an operator would. No time passes.
    void step(Duration offset) { stepped_ += offset.count(); }

private:
    [[nodiscard]] std::chrono::nanoseconds elapsed() const {
        return std::chrono::nanoseconds{elapsed_.load()};
    }

    WallTime start_;
    std::atomic<std::int64_t> elapsed_ = 0;
    std::atomic<std::int64_t> stepped_ = 0;
};

}  // namespace holdfast
