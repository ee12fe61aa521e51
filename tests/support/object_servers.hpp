#pragma once

#include <holdfast/objects/location.hpp>

#include "support/process.hpp"

namespace holdfast::testing {

using Environment = std::map<std::string, std::string>;

/// A real object server on a free loopback port, with its files in a temporary folder.
class ObjectServer {
public:
    ObjectServer(const ObjectServer&) = delete;
    ObjectServer& operator=(const ObjectServer&) = delete;
    virtual ~ObjectServer() = default;

    [[nodiscard]] int port() const { return port_; }
    [[nodiscard]] std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }
    [[nodiscard]] pid_t pid() const { return process_->pid(); }
    [[nodiscard]] const TempFolder& folder() const { return folder_; }

    /// "s3://" or "az://".
    [[nodiscard]] virtual std::string scheme() const = 0;
    /// The variables that lead a client here, or to a proxy at the URL `via`, and nowhere else.
    [[nodiscard]] virtual Environment environment(const std::string& via = "") const = 0;
    /// Opens "BUCKET/KEY". Throws if it cannot.
    [[nodiscard]] objects::Location open(const std::string& path, const std::string& via = "") const;

    /// Sends one signed request for "/BUCKET/KEY?QUERY", percent-encoded. Throws if there is no reply.
    virtual http::Response request(const std::string& method, const std::string& path,
                                   http::Headers headers = {}, std::string_view body = {}) const = 0;
    /// Makes a bucket or container. Throws if it cannot.
    virtual void make_bucket(const std::string& name) const = 0;

    /// `kill -9`. Azurite forgets what it has not yet saved, which it does every few seconds.
    void kill() { process_.reset(); }
    /// Ends it in good order, so that it keeps all it has.
    void stop();
    /// Starts it again on the same port and files, after a `stop` if it is running.
    void restart();

protected:
    ObjectServer() = default;
    void start_on_free_port();
    [[nodiscard]] Result<http::Response> send(const http::Request& request) const;

private:
    [[nodiscard]] virtual std::vector<std::string> command() const = 0;
    [[nodiscard]] virtual bool is_ready() const = 0;
    [[nodiscard]] bool start();

    TempFolder folder_;
    http::Client client_ = http::Client::create({.proxy = ""}).value();
    int port_ = 0;
    std::optional<Process> process_;
};

class MinioServer final : public ObjectServer {
public:
    /// Whether ./dev has installed or found it.
    [[nodiscard]] static bool available();
    MinioServer() { start_on_free_port(); }

    std::string scheme() const override { return "s3://"; }
    Environment environment(const std::string& via = "") const override;
    http::Response request(const std::string& method, const std::string& path, http::Headers headers = {},
                           std::string_view body = {}) const override;
    void make_bucket(const std::string& name) const override;

    /// The variables for any S3 server at `url`, such as a mock.
    [[nodiscard]] static Environment environment_for(const std::string& url);

private:
    std::vector<std::string> command() const override;
    bool is_ready() const override;
};

class AzuriteServer final : public ObjectServer {
public:
    [[nodiscard]] static bool available();
    AzuriteServer() { start_on_free_port(); }

    std::string scheme() const override { return "az://"; }
    Environment environment(const std::string& via = "") const override;
    http::Response request(const std::string& method, const std::string& path, http::Headers headers = {},
                           std::string_view body = {}) const override;
    void make_bucket(const std::string& name) const override;

    [[nodiscard]] static Environment environment_for(const std::string& url);

    static constexpr const char* account = "holdfast";
    static constexpr const char* key = "b25seS1mb3ItdGVzdHMtb24tbG9vcGJhY2s=";

private:
    std::vector<std::string> command() const override;
    bool is_ready() const override;
};

}  // namespace holdfast::testing
