#pragma once

#include <optional>

#include <holdfast/ops/chaos.hpp>

#include "support/object_servers.hpp"

namespace holdfast::bench::copy {

/// Throws `complaint` unless `holds`.
void require(bool holds, const std::string& complaint);

/// A `holdfast chaos` process, and its admin API.
class Proxy {
public:
    explicit Proxy(const std::string& upstream);

    [[nodiscard]] const std::string& url() const { return url_; }
    /// The settings of a fault, as a query.
    void add(const std::string& fault) const;
    /// Also ends the requests that a black hole holds.
    void clear() const;
    [[nodiscard]] ops::ChaosStats stats() const;

private:
    std::string ask(const char* method, const std::string& query = "") const;

    testing::Process process_;
    std::string url_;
    http::Client client_ = http::Client::create({.proxy = ""}).value();
};

/// A new folder, or a new bucket behind a proxy of its own. The drill looks into it past the proxy, and
/// without the stores that are on trial.
class Side {
public:
    /// Without a server, it is a folder.
    explicit Side(testing::ObjectServer* server);
    Side(const Side&) = delete;
    Side& operator=(const Side&) = delete;
    ~Side();

    [[nodiscard]] bool is_cloud() const { return server_ != nullptr; }
    [[nodiscard]] bool is_s3() const { return is_cloud() && server_->scheme() == "s3://"; }
    [[nodiscard]] testing::ObjectServer& server() const { return *server_; }
    [[nodiscard]] const Proxy& proxy() const { return *proxy_; }
    [[nodiscard]] std::string endpoint() const;
    /// As `holdfast copy` is told it.
    [[nodiscard]] std::string location(const std::string& key) const;

    /// S3 is given its CRC-64, and Azurite keeps its MD5. A file is overwritten in place.
    void put(const std::string& key, std::string_view bytes) const;
    /// MinIO only: as if a tool that keeps file times had written it tomorrow.
    void put_a_day_ahead(const std::string& key, std::string_view bytes) const;
    [[nodiscard]] bool has(const std::string& key) const;
    [[nodiscard]] bool holds(const std::string& key, std::string_view bytes) const;
    /// All that it holds: objects, files, and S3's open uploads.
    [[nodiscard]] std::size_t count_entries() const;
    /// The chunks that the server has staged for a key.
    [[nodiscard]] std::size_t count_staged(const std::string& key) const;
    /// Throws away what is staged, as an expiry or a lifecycle rule would.
    void drop_staged(const std::string& key) const;

    // Settings that narrow a fault to some requests.
    [[nodiscard]] std::string reads(const std::string& key) const;
    [[nodiscard]] std::string chunks() const;
    [[nodiscard]] std::string commits() const;

private:
    [[nodiscard]] std::string path(const std::string& key) const { return "/" + bucket_ + "/" + key; }
    /// The texts of the elements called `name` in the reply to a GET.
    [[nodiscard]] std::vector<std::string> listed(const std::string& target, const char* name) const;
    [[nodiscard]] std::vector<std::string> keys() const;
    [[nodiscard]] std::vector<std::string> uploads() const;
    [[nodiscard]] std::vector<std::filesystem::path> files() const;

    testing::ObjectServer* server_;
    testing::TempFolder folder_;
    std::string bucket_;
    std::optional<Proxy> proxy_;
};

}  // namespace holdfast::bench::copy
