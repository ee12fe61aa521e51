#pragma once

// The ways in which S3 and Azure spell names and times.

#include <holdfast/objects/object.hpp>

#include "objects/credentials/canonical.hpp"

namespace holdfast::objects {

using credentials::encode_component;

/// A slash, and then `path` with each of its parts percent-encoded.
[[nodiscard]] std::string encode_path(std::string_view path);
/// An ETag without its quotes.
[[nodiscard]] std::string unquoted(std::string_view etag);

/// Reads RFC 3339, HTTP's dates, and seconds since 1970 with or without a fraction.
[[nodiscard]] std::optional<FileTime> parse_time(std::string_view text);
[[nodiscard]] std::string seconds_text(FileTime time);
[[nodiscard]] std::string rfc3339_text(FileTime time);

/// The media type that a name's ending suggests.
[[nodiscard]] std::string_view media_type_of(std::string_view key);

}  // namespace holdfast::objects
