#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <hiredis/hiredis.h>

#include <holdfast/core/deadline.hpp>

namespace orders {

/// Texts in Redis, for a minute each. Thread-safe. Every failure is `transient`.
class PriceCache {
public:
    PriceCache(std::string host, int port) : host_(std::move(host)), port_(port) {}

    [[nodiscard]] holdfast::Result<std::optional<std::string>> get(const std::string& key,
                                                                   const holdfast::Deadline& deadline);
    [[nodiscard]] holdfast::Result<> put(const std::string& key, const std::string& value,
                                         const holdfast::Deadline& deadline);

private:
    using Connection = std::unique_ptr<redisContext, void (*)(redisContext*)>;

    [[nodiscard]] Connection take_connection(const holdfast::Deadline& deadline);
    [[nodiscard]] holdfast::Result<std::optional<std::string>> call(const std::vector<std::string>& words,
                                                                    const holdfast::Deadline& deadline);

    std::string host_;
    int port_;
    std::mutex mutex_;
    /// No more than the server has threads.
    std::vector<Connection> idle_;
};

}  // namespace orders
