// `holdfast run` beside GNU parallel, and beside xargs, which keeps no record and so is the limit.

#include <fmt/core.h>

#include "bench/support/report.hpp"
#include "support/program.hpp"

namespace holdfast::bench {
namespace {

double lines_per_second(const std::string& command) {
    constexpr int lines = 3000;
    const testing::Program program;
    program.folder.write("lines", testing::numbered_lines(lines));
    testing::ProcessEnd end;
    const double seconds =
        seconds_for([&] { end = program.shell(fmt::format("HOME=$PWD {} < lines", command)); });
    if (end.status != 0) {
        throw std::runtime_error(command + " failed: " + end.err);
    }
    return lines / seconds;
}

}  // namespace
}  // namespace holdfast::bench

int main() {
    using namespace holdfast::bench;
    return measure("holdfast run", [](Report& report) {
        std::vector<double> ours;
        std::vector<double> parallel;
        std::vector<double> xargs;
        for (int round = 0; round < 3; ++round) {
            ours.push_back(lines_per_second("holdfast run - -j2 -- true"));
            parallel.push_back(lines_per_second("parallel -j2 --joblog log true"));
            xargs.push_back(lines_per_second("xargs -P2 -n1 true"));
        }
        report.ratio("3,000 runs of `true`, two at a time", median(ours), "parallel --joblog",
                     median(parallel), 3);
        Report::note("the same with xargs", median(xargs), "a second");
    });
}
