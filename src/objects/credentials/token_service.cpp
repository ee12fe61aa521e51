#include "objects/credentials/token_service.hpp"

#include <algorithm>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>
#include <pugixml.hpp>

#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::objects::credentials {
namespace {

Settings json_fields(std::string_view text) {
    Settings fields;
    boost::json::error_code ignored;
    const boost::json::value document = boost::json::parse(text, ignored);
    if (const auto* object = document.if_object()) {
        for (const auto& [name, value] : *object) {
            if (value.is_string()) {
                fields.values.emplace(name, value.get_string());
            } else if (value.is_number()) {
                fields.values.emplace(name, boost::json::serialize(value));
            }
        }
    }
    return fields;
}

Settings xml_fields(std::string_view text) {
    Settings fields;
    if (pugi::xml_document document; document.load_buffer(text.data(), text.size())) {
        for (const pugi::xpath_node& found : document.select_nodes("//*[not(*)]")) {
            fields.values.emplace(found.node().name(), found.node().child_value());
        }
    }
    return fields;
}

/// Only the first line is kept: AWS goes on to quote the request, with its token.
std::string safe_line(std::string_view text, const std::vector<std::string>& secrets) {
    const std::string_view line = trim(text.substr(0, text.find('\n')));
    const bool leaks = std::ranges::any_of(secrets, [&](std::string_view secret) {
        const std::string_view start = secret.substr(0, 16);
        return !start.empty() && (line.find(start) != std::string_view::npos ||
                                  line.find(encode_component(start)) != std::string_view::npos);
    });
    return line.empty() || leaks ? "" : ": " + printable(line, 400);
}

}  // namespace

http::ClientOptions nearby_service() {
    return {.connect_timeout = std::chrono::seconds{1},
            .total_timeout = std::chrono::seconds{10},
            .max_body_bytes = std::size_t{1} << 20,
            .proxy = ""};
}

http::ClientOptions service_at(const std::string& url, const std::string& ca_file) {
    http::ClientOptions options = nearby_service();
    options.ca_file = ca_file;
    if (!is_loopback(url)) {
        options.connect_timeout = std::chrono::seconds{10};
        options.total_timeout = std::chrono::seconds{20};
        options.proxy.reset();
    }
    return options;
}

Result<http::Response> ask(const http::ClientOptions& options, const http::Request& request) {
    auto reply = HOLDFAST_TRY(http::Client::create(options)).send(request);
    if (!reply && reply.error().kind == ErrorKind::unknown_outcome) {
        reply.error().kind = ErrorKind::transient;
    }
    return reply;
}

Result<std::string> body_of(Result<http::Response> reply, const std::vector<std::string>& secrets) {
    http::Response response = HOLDFAST_TRY(std::move(reply));
    if (response.ok()) {
        return std::move(response.body);
    }
    const Settings fields = fields_of(response.body);
    const std::string code = first_of({fields["Code"], fields["code"], fields["error"]});
    std::string text = fmt::format(
        "HTTP {}{}{}", response.status, safe_line(code, secrets),
        safe_line(first_of({fields["Message"], fields["message"], fields["error_description"]}), secrets));
    const bool may_pass = response.status >= 500 || response.status == 408 || response.status == 429 ||
                          code == "Throttling" || code == "IDPCommunicationError";
    return fail(may_pass ? Error::transient(std::move(text)) : Error::permanent(std::move(text)));
}

http::Request form_request(std::string url, std::string_view form) {
    return {.method = "POST",
            .url = std::move(url),
            .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
            .body = form};
}

Settings fields_of(std::string_view document) {
    document = trim(without_byte_order_mark(document));
    return document.starts_with('<') ? xml_fields(document) : json_fields(document);
}

}  // namespace holdfast::objects::credentials
