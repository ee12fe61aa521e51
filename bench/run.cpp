// `holdfast run` beside GNU parallel, and beside the limits: xargs, which keeps no record, and the disk.

#include "bench/support/script.hpp"
#include "support/program.hpp"

namespace holdfast::bench {
namespace {

/// `script` runs in a new folder with a store of its own, and reads so many numbered lines.
double lines_per_second(int lines, std::string_view script, std::string_view expected) {
    const testing::TempFolder folder;
    folder.write("lines", testing::numbered_lines(lines));
    return lines / script_seconds(fmt::format("cd '{}'; export HOME=$PWD HOLDFAST_STORE=store.db; < lines {}",
                                              folder / "", script),
                                  expected);
}

void time_many_lines(Report& report) {
    const auto rate = [](int lines, const std::string& runner) {
        return lines_per_second(lines, runner + " echo | wc -l", std::to_string(lines));
    };
    const double tenth = rate(2000, "holdfast run - -j2 --");
    const double all = rate(20'000, "holdfast run - -j2 --");
    report.ratio("2,000 runs of `echo`, two at a time", tenth, "parallel",
                 rate(2000, "parallel -j2 -k --joblog log"), 3);
    report.at_most("  the time for ten times as many, over that", 10 * tenth / all, 12);
    Report::note("  the same with xargs", rate(2000, "xargs -P2 -n1"), "a second");
}

void time_outputs(Report& report, int lines, std::size_t kibibytes) {
    const testing::TempFolder folder;
    folder.write("output", std::string(kibibytes << 10, 'x'));
    const std::string bytes = std::to_string(static_cast<std::size_t>(lines) * (kibibytes << 10));
    const auto rate = [&](std::string_view runner, std::string_view then) {
        return lines_per_second(
            lines, fmt::format("sed 's|.*|{}|' | {} cat | {}", folder / "output", runner, then), bytes);
    };
    report.ratio(fmt::format("{} commands that each print {} KiB", lines, kibibytes),
                 rate("holdfast run - -j2 --", "wc -c"), "parallel",
                 rate("parallel -j2 -k --joblog log", "wc -c"), 2);
    Report::note("  xargs, with the output written once and synced",
                 rate("xargs -P2 -n1", "dd of=kept bs=1M conv=fsync; cat kept | wc -c"), "a second");
}

}  // namespace
}  // namespace holdfast::bench

int main() {
    using namespace holdfast::bench;
    return measure("holdfast run", [](Report& report) {
        time_many_lines(report);
        time_outputs(report, 500, 64);
        time_outputs(report, 200, 1024);
        time_outputs(report, 8, 65'536);
    });
}
