#pragma once

#include <chrono>
#include <functional>
#include <string_view>
#include <vector>

namespace holdfast::bench {

/// Prints a table of measured figures beside their targets, a row at a time.
class Report {
public:
    explicit Report(std::string_view title);

    /// Our rate and a peer's, both per second. Ours must be `target` times theirs or more.
    void ratio(std::string_view what, double ours, std::string_view peer, double theirs, double target);
    void at_least(std::string_view what, double figure, double target, std::string_view unit = "");
    void at_most(std::string_view what, double figure, double target, std::string_view unit = "");
    /// A figure that has no target.
    static void note(std::string_view what, double figure, std::string_view unit = "");

    /// 1 if a target was missed, else 0.
    [[nodiscard]] int exit_status() const { return missed_ ? 1 : 0; }

private:
    void row(std::string_view what, std::string_view figure, std::string_view target, bool met);

    bool missed_ = false;
};

/// The body of a measurement's `main`: runs it, and reports anything that it throws.
[[nodiscard]] int measure(std::string_view title, const std::function<void(Report&)>& body) noexcept;

[[nodiscard]] double median(std::vector<double> figures);

/// How many seconds `work` takes.
template <class Work>
[[nodiscard]] double seconds_for(const Work& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace holdfast::bench
