// examples/drive-crawl under faults. Each figure comes from the mock's request log, a database or the kernel.

#include <iostream>
#include <span>

#include <fmt/core.h>

#include <holdfast/core/log.hpp>

#include "bench/drills/crawl/stage.hpp"
#include "core/text.hpp"

int main(int count, char** words) {
    using namespace holdfast::bench;
    holdfast::set_log_level(holdfast::LogLevel::error);
    std::string_view only;
    bool embedded = false;
    std::size_t percent = 100;
    for (const std::string_view word : std::span(words + 1, words + count)) {
        const auto share = holdfast::parse_number<std::size_t>(word.substr(0, word.size() - 1)).value_or(0);
        if (word == "small" || word == "large") {
            only = word;
        } else if (word == "--embedded") {
            embedded = true;
        } else if (word.ends_with('%') && share >= 5 && share <= 100) {
            percent = share;
        } else {
            std::cerr << "usage: ./dev drill crawl [small|large] [--embedded] [N%]\n"
                         "N, from 5 to 100, scales the large crawl's files and its outage.\n";
            return 2;
        }
    }
    const std::string on = embedded ? ", on SQLite" : ", on Redis and PostgreSQL";
    int status = 0;
    if (only != "large") {
        status |=
            measure("5 tenants and 5,000 files" + on, [&](Report& report) { small_crawl(report, embedded); });
    }
    if (only != "small") {
        status |= measure(fmt::format("500 tenants and {},000 files{}", 5 * percent, on),
                          [&](Report& report) { large_crawl(report, embedded, percent); });
    }
    return status;
}
