#pragma once

#include <string>
#include <vector>

#include "objects/credentials/canonical.hpp"
#include "objects/credentials/settings.hpp"

namespace holdfast::objects::credentials {

/// For a service on this machine or its link, which no proxy can reach and which answers at once if it
/// exists.
[[nodiscard]] http::ClientOptions nearby_service();
[[nodiscard]] http::ClientOptions service_at(const std::string& url, const std::string& ca_file = "");

/// Any reply. Asking for a token twice does no harm, so a lost reply is `transient`.
[[nodiscard]] Result<http::Response> ask(const http::ClientOptions& options, const http::Request& request);

/// The body of a reply that is a success. Otherwise an error with the service's reason, unless that repeats
/// one of `secrets`.
[[nodiscard]] Result<std::string> body_of(Result<http::Response> reply,
                                          const std::vector<std::string>& secrets = {});

/// The request views `form`.
[[nodiscard]] http::Request form_request(std::string url, std::string_view form);

/// The texts and numbers in a JSON object, or in the innermost elements of XML. None if it is neither.
[[nodiscard]] Settings fields_of(std::string_view document);

}  // namespace holdfast::objects::credentials
