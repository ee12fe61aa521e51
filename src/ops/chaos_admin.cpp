#include <algorithm>
#include <array>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "core/text.hpp"
#include "core/try.hpp"
#include "ops/chaos_parts.hpp"

namespace holdfast::ops {
namespace {

namespace json = boost::json;

/// A fault's settings as text, whether they came in the query or the body.
using FaultSettings = std::vector<std::pair<std::string, std::string>>;

Result<FaultSettings> settings_of(const http::Incoming& request) {
    FaultSettings settings = request.parameters();
    if (trim(request.body).empty()) {
        return settings;
    }
    json::error_code error;
    const json::value body = json::parse(request.body, error);
    if (error || !body.is_object()) {
        return fail(Error::invalid_input("the body must be a JSON object"));
    }
    for (const auto& member : body.get_object()) {
        const json::value& value = member.value();
        settings.emplace_back(member.key(),
                              value.is_string() ? std::string(value.get_string()) : json::serialize(value));
    }
    return settings;
}

template <class Number>
Result<Number> number_setting(std::string_view name, std::string_view text) {
    if (const auto number = parse_number<Number>(text)) {
        return *number;
    }
    return fail(
        Error::invalid_input(fmt::format("{} must be a {}number, not '{}'", name,
                                         std::is_integral_v<Number> ? "whole " : "", printable(text))));
}

Result<Fault::Kind> kind_named(std::string_view name) {
    constexpr auto names =
        std::to_array<std::string_view>({"status", "latency", "cut-request", "cut-reply", "flip-request",
                                         "flip-reply", "drop-reply", "black-hole"});
    const auto* const found = std::ranges::find(names, name);
    if (found == names.end()) {
        return fail(Error::invalid_input(
            fmt::format("'{}' is not a fault; there are: {}", printable(name), fmt::join(names, ", "))));
    }
    return static_cast<Fault::Kind>(found - names.begin());
}

Result<> apply_setting(Fault& fault, std::string_view name, const std::string& text) {
    if (name == "fault") {
        fault.kind = HOLDFAST_TRY(kind_named(text));
    } else if (name == "statusCode") {
        fault.status = HOLDFAST_TRY(number_setting<int>(name, text));
    } else if (name == "burstCount") {
        fault.count = HOLDFAST_TRY(number_setting<std::uint64_t>(name, text));
    } else if (name == "errorRate") {
        fault.rate = HOLDFAST_TRY(number_setting<double>(name, text));
    } else if (name == "retryAfterSeconds") {
        fault.retry_after = std::chrono::seconds{HOLDFAST_TRY(number_setting<std::uint32_t>(name, text))};
    } else if (name == "latencyMs") {
        fault.latency = Duration{HOLDFAST_TRY(number_setting<std::uint32_t>(name, text))};
    } else if (name == "offset") {
        fault.offset = HOLDFAST_TRY(number_setting<std::uint64_t>(name, text));
    } else if (name == "skip") {
        fault.skip = HOLDFAST_TRY(number_setting<std::uint64_t>(name, text));
    } else if (name == "method") {
        fault.method = text;
    } else if (name == "match") {
        fault.match = text;
    } else if (name == "body") {
        fault.body = text;
    } else {
        return fail(Error::invalid_input(
            fmt::format("'{}' is not a setting; there are: fault, statusCode, burstCount, errorRate, "
                        "retryAfterSeconds, latencyMs, offset, skip, method, match, body",
                        printable(name))));
    }
    return {};
}

Result<Fault> fault_of(const http::Incoming& request, bool random) {
    const FaultSettings settings = HOLDFAST_TRY(settings_of(request));
    const auto has = [&](std::string_view name) {
        return std::ranges::find(settings, name, &FaultSettings::value_type::first) != settings.end();
    };
    Fault fault{.kind = has("latencyMs") && !has("statusCode") ? Fault::Kind::latency : Fault::Kind::status,
                .status = random ? 500 : 503};
    for (const auto& [name, text] : settings) {
        HOLDFAST_TRY(apply_setting(fault, name, text));
    }
    if (random ? !has("errorRate") : !has("fault") && !has("statusCode") && !has("latencyMs")) {
        return fail(
            Error::invalid_input(random ? "errorRate is missing" : "give a fault, statusCode or latencyMs"));
    }
    return fault;
}

}  // namespace

Result<http::Response> serve_chaos_admin(FaultRules& rules, const http::Incoming& request) {
    const std::string route = fmt::format("{} {}", request.method, request.path());
    const auto is = [&](std::string_view method, std::string_view below = "") {
        return route == fmt::format("{} {}{}", method, chaos_admin_path, below);
    };
    if (is("POST") || is("POST", "/random")) {
        HOLDFAST_TRY(rules.add(HOLDFAST_TRY(fault_of(request, !is("POST")))));
    } else if (is("DELETE")) {
        rules.clear();
    } else if (is("POST", "/disconnect") && rules.is_tcp()) {
        rules.disconnect();
    } else if (!is("GET")) {
        return fail(Error::not_found(fmt::format("the chaos API has no {}", printable(route))));
    }
    const ChaosStats stats = rules.stats();
    const json::object body{{"rules", rules.size()},
                            {"requests", stats.requests},
                            {"faults", stats.faults},
                            {"requestBytes", stats.request_bytes},
                            {"replyBytes", stats.reply_bytes}};
    return http::Response{.headers = {{"Content-Type", "application/json"}},
                          .body = json::serialize(body) + "\n"};
}

}  // namespace holdfast::ops
