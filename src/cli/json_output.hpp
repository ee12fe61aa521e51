#pragma once

#include <optional>
#include <string>

#include <holdfast/jobs/records.hpp>

namespace holdfast::cli {

/// Writes a JSON object on one line. Unlike a JSON library it takes JSON text as it is, so numbers keep every
/// digit.
class JsonLine {
public:
    JsonLine& text(std::string_view key, std::optional<std::string_view> value);
    /// `json` that is not valid, which another producer may have stored, is written as a string.
    JsonLine& json(std::string_view key, std::optional<std::string_view> json);
    JsonLine& number(std::string_view key, std::uint64_t value);
    JsonLine& flag(std::string_view key, bool value);
    /// As Unix milliseconds.
    JsonLine& time(std::string_view key, std::optional<WallTime> value);
    /// Each item is JSON text.
    JsonLine& list(std::string_view key, const std::vector<std::string>& items);

    [[nodiscard]] std::string str() const { return "{" + members_ + "}"; }

private:
    JsonLine& member(std::string_view key, std::string_view json);

    std::string members_;
};

[[nodiscard]] JsonLine job_json(const JobRecord& job);

/// "retried 3 jobs", or {"retried":3}.
[[nodiscard]] Result<> print_count(std::string_view done, std::uint64_t jobs, bool json);

}  // namespace holdfast::cli
