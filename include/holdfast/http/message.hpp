#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <holdfast/core/result.hpp>

namespace holdfast::http {

struct Header {
    std::string name;
    std::string value;

    /// Whether this is its name, in any case.
    [[nodiscard]] bool is(std::string_view other) const;
    bool operator==(const Header&) const = default;
};

using Headers = std::vector<Header>;

/// The first value of the header `name`, in any case.
[[nodiscard]] std::optional<std::string_view> find_header(const Headers& headers, std::string_view name);

/// Refuses a name that is not a token, and a value with control characters, which could forge another header.
[[nodiscard]] Result<> validate_headers(const Headers& headers);

/// Makes any text fit for a header's value: `%`, spaces and bytes outside visible ASCII are percent-encoded.
[[nodiscard]] std::string header_text(std::string_view text);

struct Response {
    int status = 200;
    Headers headers{};
    std::string body{};

    [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
};

/// The whole milliseconds that the caller will still wait for the reply.
inline constexpr std::string_view time_left_header = "Holdfast-Time-Left";
/// On an error whose cause was already retried, so that callers add no quick retries of their own.
inline constexpr std::string_view retried_header = "Holdfast-Retried";
inline constexpr std::string_view correlation_header = "X-Correlation-Id";

/// The wait that `Retry-After` asks for, in seconds or as a date. A date is measured from the `Date` header,
/// so that the two clocks need not agree, or else from `now`.
[[nodiscard]] std::optional<Duration> retry_after(const Headers& headers, WallTime now);

}  // namespace holdfast::http
