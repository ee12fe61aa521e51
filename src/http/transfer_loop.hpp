#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stop_token>

#include "http/transfer.hpp"

namespace holdfast::http {

/// Moves transfers along, and keeps their connections for the next. Used by one thread at a time, except for
/// `wake`.
class TransferLoop {
public:
    using Done = std::function<void(Result<Response>)>;

    explicit TransferLoop(std::uint32_t max_idle);

    /// `transfer` must last until `done` is called.
    void add(Transfer& transfer, Done done);
    /// Does what can be done without waiting, and ends the transfers that are over.
    void advance();
    /// Until there is something to do, or `wake` is called.
    void wait();
    void wake();
    void cancel_all();

private:
    struct Running {
        Transfer* transfer;
        Done done;
        std::unique_ptr<std::stop_callback<std::function<void()>>> on_stop;
    };

    void end(CURL* handle, Result<Response> result);

    std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{curl_multi_init(), curl_multi_cleanup};
    std::map<CURL*, Running> running_;
};

}  // namespace holdfast::http
