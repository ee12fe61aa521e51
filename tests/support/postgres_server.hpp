#pragma once

#include <optional>

#include "support/process.hpp"

namespace holdfast::testing {

/// A real PostgreSQL on a free loopback port, with its files in a temporary folder. It ends with this object,
/// or with the thread that started it. The user `postgres` needs no password; any other needs its own.
class PostgresServer {
public:
    /// Each setting reads "fsync=on". By default nothing is synced, which survives `kill` all the same.
    explicit PostgresServer(std::vector<std::string> settings = {});
    PostgresServer(const PostgresServer&) = delete;
    PostgresServer& operator=(const PostgresServer&) = delete;
    ~PostgresServer();

    [[nodiscard]] int port() const { return port_; }
    [[nodiscard]] std::string url() const { return url_at(port_); }
    /// The URL through a proxy that listens on `port`.
    [[nodiscard]] static std::string url_at(int port);
    /// Runs `sql` with psql, and returns the bare values that it prints. Throws if it fails.
    std::string psql(const std::string& sql) const;

    /// `kill -9` of all its processes.
    void kill();
    /// Starts it again, on the same port and files.
    void start();
    /// Stops all its processes where they are, and lets them go on.
    void freeze() const;
    void thaw() const;

private:
    [[nodiscard]] bool try_start();
    void signal_all(int number) const;

    TempFolder folder_;
    std::vector<std::string> settings_;
    int port_ = 0;
    std::optional<Process> process_;
};

}  // namespace holdfast::testing
