#pragma once

#include <string>
#include <string_view>

#include <holdfast/core/result.hpp>

namespace holdfast::postgres {

/// What the server means by `sqlstate`. `message` is its primary one, as details quote the rows' values.
[[nodiscard]] Error error_of_sqlstate(std::string_view sqlstate, std::string_view message);

/// Whether a transaction that failed with `sqlstate` was only unlucky among concurrent ones.
[[nodiscard]] bool is_collision(std::string_view sqlstate);

/// For a call whose repeat is harmless: an unknown outcome becomes `transient`.
[[nodiscard]] Error safe_to_repeat(Error error);

/// For libpq's text about a connection that could not be made.
[[nodiscard]] Error error_of_connect(std::string_view message);

/// Refuses a connection string that is malformed, or from which libpq might take part of a password for a
/// host, port or database, and so quote it in an error.
[[nodiscard]] Result<> validate_url(const std::string& url);

/// Refuses what is over `most` bytes, or is not text that PostgreSQL stores.
[[nodiscard]] Result<> validate_text(std::string_view what, std::string_view text, std::size_t most);
/// Does so for 255 bytes and refuses, if `required`, what is empty.
[[nodiscard]] Result<> validate_name(std::string_view what, std::string_view text, bool required = false);

}  // namespace holdfast::postgres
