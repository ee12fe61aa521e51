#pragma once

#include <string>
#include <string_view>

#include <holdfast/http/client.hpp>

namespace holdfast::objects::credentials {

/// What a Shared Key signature of `request` covers.
[[nodiscard]] std::string shared_key_text(const http::Request& request, std::string_view account);

/// A SAS, as a query, for reading "/CONTAINER/BLOB". `path` is not encoded.
[[nodiscard]] std::string read_only_sas(std::string_view account, std::string_view key, std::string_view path,
                                        WallTime expiry);

}  // namespace holdfast::objects::credentials
