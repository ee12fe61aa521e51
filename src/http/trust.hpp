#pragma once

#include <string>

#include <curl/curl.h>

namespace holdfast::http {

/// Has `handle` trust the certificates in `ca_file`, which must outlive it, or else the system's. They are
/// read once an hour and shared by all connections, as libcurl would parse and keep a copy for each. False if
/// libcurl refuses a setting.
[[nodiscard]] bool set_trust(CURL* handle, const std::string& ca_file);

}  // namespace holdfast::http
