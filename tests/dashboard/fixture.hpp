#pragma once

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value_to.hpp>

#include <holdfast/dashboard/dashboard.hpp>
#include <holdfast/http/client.hpp>

#include "jobs/engine_test.hpp"
#include "support/program.hpp"

namespace holdfast::testing {

using Json = boost::json::value;

/// A running dashboard, and a caller of its API who has the token.
class Site {
public:
    explicit Site(const Client& client, DashboardOptions options = {})
        : dashboard(Dashboard::start(client, quick(std::move(options))).value()) {}

    [[nodiscard]] http::Header credential() const { return {"Authorization", "Bearer " + dashboard.token()}; }

    /// With only the headers that are given.
    http::Response send(const std::string& method, const std::string& target, http::Headers headers,
                        std::string_view body = "") const {
        const std::string url = "http://127.0.0.1:" + std::to_string(dashboard.port()) + target;
        return web_.send({.method = method, .url = url, .headers = std::move(headers), .body = body}).value();
    }

    /// These two throw unless the reply has `status`.
    Json get(const std::string& call, int status = 200) const {
        return body_of(send("GET", "/api/" + call, {credential()}), status);
    }
    Json post(const std::string& call, const boost::json::object& body, int status = 200) const {
        return body_of(send("POST", "/api/" + call, {credential()}, serialize(body)), status);
    }

    /// The answers of a call and of all that follow from its cursor.
    [[nodiscard]] std::vector<Json> pages(const std::string& call) const {
        std::vector<Json> all{get(call)};
        while (const auto* next = all.back().at("next").if_string()) {
            all.push_back(get(call + "&after=" + http::header_text(*next)));
        }
        return all;
    }

    Dashboard dashboard;

private:
    static DashboardOptions quick(DashboardOptions options) {
        options.listen = "127.0.0.1:0";
        options.sample_interval = 20ms;
        return options;
    }

    static Json body_of(const http::Response& response, int status) {
        if (response.status != status) {
            throw std::runtime_error(std::to_string(response.status) + " " + response.body);
        }
        return boost::json::parse(response.body);
    }

    http::Client web_ = http::Client::create({.proxy = ""}).value();
};

/// One member of each object in an array.
template <class T = std::string>
std::vector<T> each(const Json& array, std::string_view member) {
    std::vector<T> values;
    for (const Json& item : array.as_array()) {
        values.push_back(boost::json::value_to<T>(item.at(member)));
    }
    return values;
}

inline std::string text_of(const Json& value) {
    return std::string(value.as_string());
}

/// Fails each job whose payload is a string, with that as its reason.
inline JobResult fail_as_told(Job& job) {
    const Json data = boost::json::parse(job.data());
    return data.is_string() ? fail(Error::permanent(text_of(data))) : JobResult("1");
}

/// Starts to copy "film.mov", of 64 chunks, so slowly that it outlasts a test.
inline Process start_slow_copy(const Program& program) {
    program.folder.write("film.mov", std::string(64 << 16, 'x'));
    return program.start(
        {"copy", "film.mov", "copy.mov", "-j", "2", "--chunk-size", "64KiB", "--bwlimit", "64KiB"});
}

class DashboardApi : public Engine {
protected:
    /// The texts in the store's log of changes.
    [[nodiscard]] std::vector<std::string> changes() const {
        return each(site.get("controls").at("controls").at("changes"), "text");
    }

    Site site{client};
};

}  // namespace holdfast::testing

#define HOLDFAST_ON_BOTH_STORES(Suite)                                      \
    INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::Values("sqlite", "redis"), \
                             [](const auto& instance) { return instance.param; })
