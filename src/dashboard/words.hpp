#pragma once

#include <string>
#include <string_view>

namespace holdfast::dashboard {

/// At most the first `bytes` of `text`, without half of a character at its end.
[[nodiscard]] std::string_view beginning(std::string_view text, std::size_t bytes);

/// What failures with one cause have in common: `error` with "#" for each word that holds a number, such as
/// an id or a time. Status codes stay, and so do short names such as "S3". Of a long text it keeps both ends.
[[nodiscard]] std::string reason_of(std::string_view error);

}  // namespace holdfast::dashboard
