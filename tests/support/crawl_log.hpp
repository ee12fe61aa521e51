#pragma once

// What the mock drive's request log says about a crawl.

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace holdfast::testing {

using LogTime = std::chrono::system_clock::time_point;

class CrawlLog {
public:
    /// A further download of a file, and the one before it.
    struct Rescan {
        LogTime before;
        LogTime again;
    };
    /// From a reply with `Retry-After` to the end of that wait.
    struct Cooldown {
        /// The tenant's requests within it, and how far into it the last one came.
        std::size_t requests = 0;
        std::chrono::nanoseconds latest{};
    };

    /// Of the requests that arrived from `since` on.
    CrawlLog(std::string_view text, LogTime since);

    [[nodiscard]] std::size_t size() const { return requests_.size(); }
    [[nodiscard]] std::size_t with_status(int status) const;
    /// How many different files were downloaded.
    [[nodiscard]] std::size_t files() const { return files_; }
    [[nodiscard]] const std::vector<Rescan>& rescans() const { return rescans_; }
    [[nodiscard]] std::vector<Cooldown> cooldowns() const;

private:
    struct Request {
        LogTime time;
        int status = 0;
        std::chrono::seconds retry_after{};
        std::string tenant;
    };

    std::vector<Request> requests_;
    std::size_t files_ = 0;
    std::vector<Rescan> rescans_;
};

}  // namespace holdfast::testing
