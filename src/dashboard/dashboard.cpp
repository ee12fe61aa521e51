#include <algorithm>

#include <holdfast/dashboard/dashboard.hpp>

#include "core/range.hpp"
#include "core/try.hpp"
#include "dashboard/access.hpp"
#include "dashboard/api.hpp"
#include "dashboard/web_files.hpp"

namespace holdfast::dashboard {
namespace {

/// Should a job's text ever reach the page as markup, the browser would still run and load none of it.
http::Response with_page_rules(http::Response response) {
    response.headers.insert(
        response.headers.end(),
        {{"Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
          "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
          "trusted-types 'none'"},
         {"X-Content-Type-Options", "nosniff"},
         {"Referrer-Policy", "same-origin"},
         {"Cross-Origin-Opener-Policy", "same-origin"},
         {"Cross-Origin-Resource-Policy", "same-origin"},
         {"Cache-Control", "no-store"}});
    if (response.status == 401) {
        response.headers.push_back({"WWW-Authenticate", "Bearer"});
    }
    return response;
}

/// These files hold nothing of the store, so they need no token.
http::Response web_file_reply(const http::Incoming& request) {
    const std::string_view path = request.path() == "/" ? "/index.html" : request.path();
    const auto files = web_files();
    const auto file = std::ranges::find(files, path, &WebFile::path);
    if (file == files.end() || (request.method != "GET" && request.method != "HEAD")) {
        return http::problem_response(Error::not_found("there is no such page"));
    }
    using Type = std::pair<std::string_view, std::string_view>;
    constexpr auto types = std::to_array<Type>({{".html", "text/html"},
                                                {".css", "text/css"},
                                                {".mjs", "text/javascript"},
                                                {".svg", "image/svg+xml"}});
    const std::string_view type =
        std::ranges::find(types, path.substr(path.rfind('.')), &Type::first)->second;
    return {.headers = {{"Content-Type", std::string(type) + "; charset=utf-8"}},
            .body = std::string(file->text)};
}

http::StreamHandler site_handler(Client client, const Access& access, const Sampler& sampler,
                                 bool read_only) {
    auto api =
        http::buffered([client = std::move(client), &sampler, read_only](const http::Incoming& request) {
            return with_page_rules(answer_api(client, sampler, read_only, request));
        });
    return [api = std::move(api), &access](http::Exchange& exchange) {
        const http::Incoming& request = exchange.request();
        const bool for_api = request.path().starts_with("/api/");
        auto refusal = access.check_site(request.headers);
        if (!refusal && for_api) {
            refusal = access.check_token(request.headers);
        }
        if (refusal || !for_api) {
            exchange.reply(
                with_page_rules(refusal ? http::problem_response(*refusal) : web_file_reply(request)));
        } else {
            api(exchange);
        }
    };
}

}  // namespace
}  // namespace holdfast::dashboard

namespace holdfast {

struct Dashboard::State {
    State(dashboard::Access rules, const Client& client, Duration interval)
        : access(std::move(rules)), sampler(client, interval) {}

    dashboard::Access access;
    dashboard::Sampler sampler;
    /// Last, so that its handlers have ended before the rest goes.
    std::optional<http::Server> server;
};

Dashboard::Dashboard(std::unique_ptr<State> state) : state_(std::move(state)) {}
Dashboard::Dashboard(Dashboard&& other) noexcept = default;
Dashboard& Dashboard::operator=(Dashboard&& other) noexcept = default;
Dashboard::~Dashboard() = default;

Result<Dashboard> Dashboard::start(Client client, const DashboardOptions& options) {
    HOLDFAST_TRY(validate_range("the sample interval", options.sample_interval, Duration{10},
                                std::chrono::minutes{1}));
    dashboard::Access access = HOLDFAST_TRY(dashboard::Access::create(options));
    auto state = std::make_unique<State>(std::move(access), client, options.sample_interval);
    state->server = HOLDFAST_TRY(http::Server::start(
        {.listen = options.listen},
        dashboard::site_handler(std::move(client), state->access, state->sampler, options.read_only)));
    return Dashboard(std::move(state));
}

std::string Dashboard::url() const {
    return state_->access.public_url().empty() ? state_->server->url() + "/" : state_->access.public_url();
}

const std::string& Dashboard::token() const {
    return state_->access.token();
}

std::string Dashboard::sign_in_url() const {
    return url() + "#token=" + http::header_text(token());
}

std::uint16_t Dashboard::port() const {
    return state_->server->port();
}

}  // namespace holdfast
