#pragma once

#include <memory>
#include <set>

#include <holdfast/http/client.hpp>
#include <holdfast/jobs/client.hpp>

#include "support/crawl_log.hpp"
#include "support/process.hpp"

namespace holdfast::testing {

/// The programs of examples/drive-crawl, on a clean slate. Its calls throw when they fail.
class CrawlRig {
public:
    /// Each worker's, as the crawler sets it.
    static constexpr std::size_t concurrency = 5;

    /// An empty `store` or `catalog` is a new SQLite file.
    CrawlRig(std::size_t tenants, std::size_t files_each, std::string store = "", std::string catalog = "");

    [[nodiscard]] const std::string& store() const { return store_; }
    [[nodiscard]] Queue queue() const { return Client::open(store_).value().queue("crawl"); }

    /// Adds a crawl's first jobs. The log is read from here on.
    void start();
    [[nodiscard]] std::unique_ptr<Process> worker(const std::string& listen = "") const;
    /// Calls /mock-admin/`path`.
    std::string admin(const std::string& method, const std::string& path, const std::string& body = "") const;
    [[nodiscard]] std::size_t downloaded() const { return std::stoul(admin("GET", "downloaded")); }

    [[nodiscard]] CrawlLog log() const { return {mock_.out(), started_}; }
    /// Both as "TENANT FILE MARKER".
    [[nodiscard]] std::multiset<std::string> planted() const;
    [[nodiscard]] std::multiset<std::string> cataloged() const;
    /// The completed jobs that the store still has.
    [[nodiscard]] std::vector<JobRecord> completed() const;

private:
    [[nodiscard]] std::unique_ptr<Process> crawler(const std::string& verb, const std::string& listen) const;

    TempFolder folder_;
    std::string store_;
    std::string catalog_;
    Process mock_;
    std::string url_;
    http::Client web_ = http::Client::create({.proxy = ""}).value();
    LogTime started_;
};

}  // namespace holdfast::testing
