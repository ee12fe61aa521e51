#pragma once

#include <string_view>

#include <holdfast/http/message.hpp>

namespace holdfast::http {

/// Whether `text` may be a method or a header's name.
[[nodiscard]] bool is_token(std::string_view text);

/// Whether a header says where a body ends. The client and the server write those themselves.
[[nodiscard]] inline bool is_framing(const Header& header) {
    return header.is("Content-Length") || header.is("Transfer-Encoding");
}

/// "Not Found" for 404.
[[nodiscard]] std::string_view status_phrase(int status);

}  // namespace holdfast::http
