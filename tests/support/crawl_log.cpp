#include "support/crawl_log.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/text.hpp"

namespace holdfast::testing {

CrawlLog::CrawlLog(std::string_view text, LogTime since) {
    std::unordered_map<std::string_view, LogTime> downloads;
    for (const std::string_view line : split(text, '\n')) {
        if (line.empty()) {
            continue;
        }
        const auto words = split(line, ' ');
        const auto number = [&](std::size_t index) {
            return parse_number<std::int64_t>(words.at(index)).value();
        };
        const Request request{.time = LogTime{std::chrono::microseconds{number(0)}},
                              .status = static_cast<int>(number(1)),
                              .retry_after = std::chrono::seconds{number(2)},
                              .tenant = std::string(split(words.at(3), '/').at(2))};
        if (request.time < since) {
            continue;
        }
        requests_.push_back(request);
        if (request.status == 200 && words[3].ends_with("/content")) {
            if (const auto [last, is_first] = downloads.try_emplace(words[3], request.time); !is_first) {
                rescans_.push_back({.before = last->second, .again = request.time});
                last->second = request.time;
            }
        }
    }
    files_ = downloads.size();
    std::ranges::sort(requests_, {}, &Request::time);
}

std::size_t CrawlLog::with_status(int status) const {
    return static_cast<std::size_t>(std::ranges::count(requests_, status, &Request::status));
}

std::vector<CrawlLog::Cooldown> CrawlLog::cooldowns() const {
    struct Open {
        LogTime start;
        LogTime end;
        std::size_t index = 0;
    };
    std::vector<Cooldown> found;
    std::map<std::string, Open> by_tenant;
    for (const Request& request : requests_) {
        Open& open = by_tenant[request.tenant];
        // The stores count whole milliseconds.
        const LogTime end = request.time + request.retry_after - std::chrono::milliseconds{1};
        if (request.time < open.end) {
            ++found[open.index].requests;
            found[open.index].latest = request.time - open.start;
            open.end = std::max(open.end, end);
        } else if (request.retry_after.count() > 0) {
            open = {.start = request.time, .end = end, .index = found.size()};
            found.emplace_back();
        }
    }
    return found;
}

}  // namespace holdfast::testing
