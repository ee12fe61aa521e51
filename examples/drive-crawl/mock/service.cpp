// A drive service in the shape of Microsoft Graph's, with quotas and faults on demand. README.md lists its
// paths.

#include <charconv>
#include <condition_variable>
#include <iostream>
#include <map>

#include <holdfast/http/problem.hpp>
#include <holdfast/jobs/shutdown.hpp>
#include <holdfast/ops/chaos.hpp>

#include "drive.hpp"
#include "request_log.hpp"

namespace {

using namespace holdfast;

/// Throws an error that is answered with 400.
std::size_t number_in(std::string_view text, std::size_t most = 100'000'000) {
    std::size_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc{} || end != text.end() || number > most) {
        throw BadResult(Error::invalid_input(fmt::format("'{}' is not a number from 0 to {}", text, most)));
    }
    return number;
}

/// Takes "/first" from the front of `path`, and returns "first".
std::string_view take_segment(std::string_view& path) {
    const std::string_view segment = path.substr(0, path.find('/', 1));
    path.remove_prefix(segment.size());
    return segment.substr(segment.empty() ? 0 : 1);
}

http::Response reply_with(std::optional<std::string> body, const char* type, int otherwise = 404) {
    return body ? http::Response{.headers = {{"Content-Type", type}}, .body = *std::move(body)}
                : http::problem_response({.status = otherwise});
}

class Service {
public:
    Service(std::size_t tenants, std::size_t files) {
        for (std::size_t number = 0; number < tenants; ++number) {
            auto drive = std::make_unique<Drive>(number, files);
            drives_[drive->tenant()] = std::move(drive);
        }
    }

    Result<http::Response> serve(const http::Incoming& request) try {
        std::string_view path = request.path();
        if (request.method == "GET" && take_segment(path) == "drives") {
            const auto drive = drives_.find(take_segment(path));
            return drive == drives_.end() ? http::problem_response({.status = 404})
                                          : serve_drive(*drive->second, path, request);
        }
        return serve_all(request.method + " " + std::string(request.path()), request);
    } catch (const BadResult& bad) {
        return fail(bad.error());
    }

private:
    static http::Response serve_drive(Drive& drive, std::string_view path, const http::Incoming& request) {
        if (!drive.admit()) {
            return http::problem_response({.status = 429, .retry_after = std::chrono::seconds{1}});
        }
        if (path == "/root/delta") {
            const std::string link = fmt::format(
                "http://{}{}?token=",
                http::header_text(http::find_header(request.headers, "Host").value_or("")), request.path());
            return reply_with(drive.delta(number_in(request.query("token").value_or("0")), link),
                              "application/json", 410);
        }
        const bool is_item = take_segment(path) == "items";
        const std::string_view file = take_segment(path);
        return reply_with(is_item && path == "/content" ? drive.content(number_in(file)) : std::nullopt,
                          "text/plain");
    }

    http::Response serve_all(const std::string& call, const http::Incoming& request) {
        std::string text;
        if (call == "GET /tenants") {
            for (const auto& [tenant, drive] : drives_) {
                text += fmt::format(R"({}{{"id":"{}","licence":"{}"}})", text.empty() ? "" : ",", tenant,
                                    drive->licence());
            }
            return reply_with(R"({"value":[)" + text + "]}", "application/json");
        }
        if (call == "GET /mock-admin/planted") {
            for (const auto& [tenant, drive] : drives_) {
                text += drive->planted();
            }
        } else if (call == "GET /mock-admin/downloaded") {
            std::size_t sum = 0;
            for (const auto& [tenant, drive] : drives_) {
                sum += drive->downloaded();
            }
            text = std::to_string(sum);
        } else if (call == "POST /mock-admin/changes") {
            for (const auto& [tenant, drive] : drives_) {
                drive->change(number_in(request.query("count").value_or("10"), 1000));
            }
        } else {
            return http::problem_response({.status = 404});
        }
        return reply_with(text, "text/plain");
    }

    std::map<std::string, std::unique_ptr<Drive>, std::less<>> drives_;
};

}  // namespace

int main(int count, char** words) try {
    if (count != 4) {
        std::cerr << "usage: mock-drive HOST:PORT TENANTS FILES-EACH\n";
        return 2;
    }
    const std::size_t tenants = number_in(words[2], 100'000);
    Service service(tenants, number_in(words[3], 20'000'000 / std::max<std::size_t>(tenants, 1)));
    const http::StreamHandler plain = http::buffered(std::bind_front(&Service::serve, &service));
    const http::StreamHandler faulty = ops::Chaos().around(plain);
    const auto route = [&](http::Exchange& exchange) {
        const std::string_view path = exchange.request().path();
        if (path.starts_with("/drives/")) {
            LoggedExchange logged(exchange);
            faulty(logged);
        } else {
            (path.starts_with("/mock-admin/chaos") ? faulty : plain)(exchange);
        }
    };
    const std::stop_token stop = shutdown_on_signals().begin;
    const auto server = http::Server::start({.listen = words[1]}, route).value();
    std::cerr << server.url() + "\n";

    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait(lock, stop, [] { return false; });
    return 0;
} catch (const std::exception& error) {
    std::cerr << "mock-drive: " << error.what() << '\n';
    return 1;
}
