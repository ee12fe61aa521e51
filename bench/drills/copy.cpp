// `holdfast copy` among real MinIO, Azurite and a disk, through `holdfast chaos`. Each row shows that its
// fault fired, and compares bytes. Figures come from the proxies and the servers.
//
// HOLDFAST_DRILL_ROWS    a regular expression for the rows to run, such as 'flipped.*s3>az'
// HOLDFAST_DRILL_SCALE   shrinks the 2 GiB object and the million keys, such as 0.1

#include <iostream>
#include <regex>

#include <fmt/core.h>

#include "bench/drills/copy/rows.hpp"
#include "bench/support/report.hpp"
#include "core/text.hpp"

namespace holdfast::bench::copy {
namespace {

bool run_row(const Row& row, const std::string& title, std::string_view route, Servers& servers) {
    std::string outcome;
    bool met = false;
    const double seconds = seconds_for([&] {
        try {
            Scene scene(servers, route);
            outcome = row.run(scene);
            met = true;
        } catch (const std::exception& error) {
            outcome = error.what();
        }
    });
    std::cout << fmt::format("  {:<52} {:<6} {:>5.1f} s  {}\n", title, met ? "ok" : "MISSED", seconds,
                             outcome)
              << std::flush;
    return met;
}

void drill(Report& report) {
    const std::regex wanted(environment_variable("HOLDFAST_DRILL_ROWS").value_or(""));
    Servers servers;
    int run = 0;
    int missed = 0;
    for (const std::vector<Row>& rows : {crash_rows(), rival_rows(), fault_rows(), many_key_rows()}) {
        for (const Row& row : rows) {
            for (const std::string_view route : split(row.routes, ' ')) {
                if (const std::string title = fmt::format("{:<41} {}", row.name, route);
                    std::regex_search(title, wanted)) {
                    ++run;
                    missed += run_row(row, title, route, servers) ? 0 : 1;
                }
            }
        }
    }
    report.at_least("Rows run", run, 1);
    report.at_most("Rows missed", missed, 0);
}

}  // namespace
}  // namespace holdfast::bench::copy

int main() {
    return holdfast::bench::measure("holdfast copy under faults", holdfast::bench::copy::drill);
}
