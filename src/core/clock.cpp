#include <holdfast/core/clock.hpp>

namespace holdfast {
namespace {

class SystemClock final : public Clock {
public:
    [[nodiscard]] WallTime wall() const override {
        return std::chrono::floor<Duration>(std::chrono::system_clock::now());
    }
    [[nodiscard]] SteadyTime steady() const override { return std::chrono::steady_clock::now(); }
};

}  // namespace

const Clock& Clock::system() {
    // Never destroyed, as threads may still read it while the process exits.
    static const auto* const clock = new SystemClock;
    return *clock;
}

}  // namespace holdfast
