#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include <holdfast/core/units.hpp>
#include <holdfast/jobs/client.hpp>

namespace orders {

/// The command line's `--name value` pairs, over their defaults.
class Settings {
public:
    /// Throws BadResult for a name that is unknown or has no value.
    explicit Settings(std::span<char* const> words) {
        for (std::size_t at = 0; at < words.size(); at += 2) {
            const auto setting = values_.find(words[at]);
            if (setting == values_.end() || at + 1 == words.size()) {
                throw holdfast::BadResult(
                    holdfast::Error::invalid_input("unknown, or it has no value").within(words[at]));
            }
            setting->second = words[at + 1];
        }
    }

    [[nodiscard]] const std::string& operator[](const std::string& name) const { return values_.at(name); }

    [[nodiscard]] holdfast::Duration duration(const std::string& name) const {
        return holdfast::parse_duration(values_.at(name)).value();
    }

    /// Opened once, by the main thread: a monitor reports only on the workers that share its client.
    [[nodiscard]] const holdfast::Client& store() const {
        if (!store_) {
            store_ = holdfast::Client::open(values_.at("--store")).value();
        }
        return *store_;
    }

private:
    mutable std::optional<holdfast::Client> store_;
    std::map<std::string, std::string> values_{
        {"--address", "127.0.0.1:0"},
        {"--listen", ""},
        {"--database", ""},
        {"--store", "redis://127.0.0.1:6379"},
        {"--cache-host", "127.0.0.1"},
        {"--cache-port", "6379"},
        {"--brokers", "127.0.0.1:9092"},
        {"--provider", "http://127.0.0.1:8090"},
        {"--policies", "policies.yaml"},
        {"--ledger", "ledger.jsonl"},
        {"--retry-cycle", "R3/PT5M"},
        {"--check-after", "15s"},
        {"--newest-schema", "1"},
        {"--lease", "10s"},
    };
};

}  // namespace orders
