#include "bench/support/report.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <iostream>

#include <fmt/format.h>

namespace holdfast::bench {
namespace {

std::string amount(double figure, std::string_view unit = "") {
    const std::string number = std::abs(figure) >= 100
                                   ? fmt::to_string(fmt::group_digits(std::llround(figure)))
                                   : fmt::format("{:.3g}", figure);
    return fmt::format("{}{}{}", number, unit.empty() ? "" : " ", unit);
}

}  // namespace

Report::Report(std::string_view title) {
    fmt::print("\n{}\n", title);
}

void Report::ratio(std::string_view what, double ours, std::string_view peer, double theirs, double target) {
    row(what, fmt::format("{:.2f}× ({}/s; {} {}/s)", ours / theirs, amount(ours), peer, amount(theirs)),
        fmt::format("≥ {}×", target), ours >= target * theirs);
}

void Report::at_least(std::string_view what, double figure, double target, std::string_view unit) {
    row(what, amount(figure, unit), "≥ " + amount(target, unit), figure >= target);
}

void Report::at_most(std::string_view what, double figure, double target, std::string_view unit) {
    row(what, amount(figure, unit), "≤ " + amount(target, unit), figure <= target);
}

void Report::note(std::string_view what, double figure, std::string_view unit) {
    std::cout << fmt::format("  {:<56} {}\n", what, amount(figure, unit)) << std::flush;
}

void Report::row(std::string_view what, std::string_view figure, std::string_view target, bool met) {
    std::cout << fmt::format("  {:<56} {:<44} {:<12} {}\n", what, figure, target, met ? "ok" : "MISSED")
              << std::flush;
    missed_ = missed_ || !met;
}

int measure(std::string_view title, const std::function<void(Report&)>& body) noexcept {
    try {
        Report report(title);
        body(report);
        return report.exit_status();
    } catch (const std::exception& error) {
        std::cerr << title << ": " << error.what() << '\n';
        return 1;
    }
}

double median(std::vector<double> figures) {
    std::ranges::sort(figures);
    return figures.at(figures.size() / 2);
}

}  // namespace holdfast::bench
