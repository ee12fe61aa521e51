#pragma once

#include <memory>
#include <stop_token>
#include <utility>

#include <boost/asio/associated_cancellation_slot.hpp>
#include <boost/asio/awaitable.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <holdfast/http/client.hpp>

namespace holdfast::http {

/// `Client::send` for a coroutine. Cancelling the coroutine stops the request, which then returns an error.
[[nodiscard]] inline boost::asio::awaitable<Result<Response>> send_async(const Client& client,
                                                                         Request request) {
    namespace asio = boost::asio;
    const auto begin = [](auto handler, const Client* sender, Request started) {
        const std::stop_source stop;
        const auto request_stop = [stop](auto... /*cancellation_type*/) { stop.request_stop(); };
        auto link = std::make_shared<std::stop_callback<std::function<void()>>>(
            std::exchange(started.stop, stop.get_token()), request_stop);
        if (auto slot = asio::get_associated_cancellation_slot(handler); slot.is_connected()) {
            slot.assign(request_stop);
        }
        auto executor = asio::prefer(asio::get_associated_executor(handler),
                                     asio::execution::outstanding_work_t::tracked);
        auto waiting = std::make_shared<std::pair<decltype(executor), decltype(handler)>>(std::move(executor),
                                                                                          std::move(handler));
        sender->start(std::move(started), [waiting, link](Result<Response> result) {
            const auto on = std::move(waiting->first);
            asio::post(on, [resume = std::move(waiting->second), reply = std::move(result)]() mutable {
                std::move(resume)(std::move(reply));
            });
        });
    };
    return asio::async_initiate<const asio::use_awaitable_t<>&, void(Result<Response>)>(
        begin, asio::use_awaitable, &client, std::move(request));
}

}  // namespace holdfast::http
