#pragma once

#include <optional>

#include "store/redis/resp.hpp"
#include "support/process.hpp"

namespace holdfast::testing {

/// A loopback port that was free a moment ago.
[[nodiscard]] int free_port();

/// The Valkey that ./dev has installed or found, if any.
[[nodiscard]] std::optional<std::string> valkey_program();

/// A real Redis on a free loopback port, with its files in a temporary folder. By default it persists
/// nothing.
class RedisServer {
public:
    explicit RedisServer(std::vector<std::string> settings = {}, std::string program = "redis-server");

    [[nodiscard]] int port() const { return port_; }
    [[nodiscard]] std::string url() const { return "redis://127.0.0.1:" + std::to_string(port_); }
    [[nodiscard]] pid_t pid() const { return process_->pid(); }

    /// Sends one command, with no login, and returns the reply. Throws if the server refuses it.
    detail::redis::Reply call(std::initializer_list<std::string_view> words) const;
    /// A field of INFO.
    [[nodiscard]] std::string info(std::string_view name) const;
    [[nodiscard]] const TempFolder& folder() const { return folder_; }

    /// `kill -9`.
    void kill() { process_.reset(); }
    /// Starts it again, on the same port and files, with further settings.
    void restart(const std::vector<std::string>& settings = {});

private:
    [[nodiscard]] bool start();

    TempFolder folder_;
    std::vector<std::string> command_;
    int port_ = 0;
    std::optional<Process> process_;
};

}  // namespace holdfast::testing
