#pragma once

#include <holdfast/http/client.hpp>
#include <holdfast/http/server.hpp>

namespace holdfast::testing {

/// One GET, which no proxy in the environment can lead off this machine. Without a reply, the status is zero.
inline http::Response get(std::string url, http::Headers headers = {}) {
    return http::Client::create({.proxy = ""})
        ->send({.url = std::move(url), .headers = std::move(headers)})
        .value_or(http::Response{.status = 0});
}

}  // namespace holdfast::testing
