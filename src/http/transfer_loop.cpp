#include "http/transfer_loop.hpp"

#include <algorithm>

namespace holdfast::http {

TransferLoop::TransferLoop(std::uint32_t max_idle) {
    curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, long{max_idle});
}

void TransferLoop::add(Transfer& transfer, Done done) {
    if (auto reason = transfer.interruption(std::chrono::steady_clock::now())) {
        done(fail(*std::move(reason)));
    } else if (const CURLMcode code = curl_multi_add_handle(multi_.get(), transfer.handle());
               code != CURLM_OK) {
        done(fail(Error::transient(curl_multi_strerror(code))));
    } else {
        auto on_stop =
            std::make_unique<std::stop_callback<std::function<void()>>>(transfer.stop(), [this] { wake(); });
        running_.emplace(transfer.handle(), Running{&transfer, std::move(done), std::move(on_stop)});
    }
}

void TransferLoop::advance() {
    int count = 0;
    curl_multi_perform(multi_.get(), &count);
    while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &count)) {
        end(message->easy_handle, running_.at(message->easy_handle).transfer->result(message->data.result));
    }
    const SteadyTime now = std::chrono::steady_clock::now();
    for (auto next = running_.begin(); next != running_.end();) {
        const auto& [handle, running] = *next++;
        if (auto reason = running.transfer->interruption(now)) {
            end(handle, fail(*std::move(reason)));
        }
    }
}

void TransferLoop::wait() {
    const SteadyTime now = std::chrono::steady_clock::now();
    SteadyTime until = now + std::chrono::minutes{1};
    for (const auto& [handle, running] : running_) {
        until = std::clamp(running.transfer->expires_at(), now, until);
    }
    curl_multi_poll(multi_.get(), nullptr, 0,
                    static_cast<int>(std::chrono::ceil<Duration>(until - now).count()), nullptr);
}

void TransferLoop::wake() {
    curl_multi_wakeup(multi_.get());
}

void TransferLoop::cancel_all() {
    while (!running_.empty()) {
        end(running_.begin()->first, fail(Error::cancelled("the HTTP client was closed")));
    }
}

void TransferLoop::end(CURL* handle, Result<Response> result) {
    curl_multi_remove_handle(multi_.get(), handle);
    const Done done = std::move(running_.extract(handle).mapped().done);
    done(std::move(result));
}

}  // namespace holdfast::http
