#pragma once

#include <deque>

#include <holdfast/http/server.hpp>

#include "core/mutex.hpp"
#include "objects/fixture.hpp"

namespace holdfast::testing {

/// A server that gives scripted replies in order, for what the emulators never do.
class ScriptedServer {
public:
    void will_answer(std::initializer_list<http::Response> replies) {
        const Lock lock(mutex_);
        replies_.insert(replies_.end(), replies);
    }

    [[nodiscard]] http::Incoming request(std::size_t number) {
        const Lock lock(mutex_);
        return requests_.at(number);
    }

    /// A header of one of the requests so far, or "-".
    [[nodiscard]] std::string header(std::size_t number, std::string_view name) {
        return std::string(http::find_header(request(number).headers, name).value_or("-"));
    }

    [[nodiscard]] std::string url() const { return server_.url(); }

    /// In a script, closes the connection in place of a reply.
    static constexpr int hang_up = 0;

private:
    void serve(http::Exchange& exchange) {
        http::Incoming request = exchange.request();
        std::string buffer(std::size_t{64} << 10, '\0');
        while (const std::size_t count = exchange.read(buffer).value_or(0)) {
            request.body.append(buffer, 0, count);
        }
        http::Response reply{.status = 418};
        {
            const Lock lock(mutex_);
            requests_.push_back(std::move(request));
            if (!replies_.empty()) {
                reply = std::move(replies_.front());
                replies_.pop_front();
            }
        }
        if (reply.status == hang_up) {
            exchange.abort();
        } else {
            exchange.reply(reply);
        }
    }

    Mutex mutex_;
    std::deque<http::Response> replies_ HOLDFAST_GUARDED_BY(mutex_);
    std::vector<http::Incoming> requests_ HOLDFAST_GUARDED_BY(mutex_);
    http::Server server_ =
        http::Server::start({}, [this](http::Exchange& exchange) { serve(exchange); }).value();
};

inline http::Response refusal(int status, const std::string& code, http::Headers headers = {}) {
    return {status, std::move(headers),
            R"(<?xml version="1.0"?><Error><Code>)" + code + "</Code><Message>Words.</Message></Error>"};
}

inline http::Response tagged(http::Headers headers = {}, std::string body = "", int status = 200) {
    headers.push_back({"ETag", R"("v1")"});
    return {status, std::move(headers), std::move(body)};
}

}  // namespace holdfast::testing
