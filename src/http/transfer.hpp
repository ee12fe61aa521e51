#pragma once

#include <array>
#include <memory>
#include <optional>

#include <curl/curl.h>

#include <holdfast/http/client.hpp>

namespace holdfast::http {

/// One request as a libcurl handle, with what is needed to say how it ended. Used by one thread at a time.
class Transfer {
public:
    /// Both must outlive it.
    Transfer(const ClientOptions& options, const Request& request) : options_(options), request_(request) {}
    Transfer(const Transfer&) = delete;
    Transfer& operator=(const Transfer&) = delete;
    ~Transfer() = default;

    /// Checks the request and sets the handle up.
    [[nodiscard]] Result<> prepare();
    [[nodiscard]] CURL* handle() const { return handle_.get(); }
    [[nodiscard]] const std::stop_token& stop() const { return request_.stop; }

    /// When its next timeout falls.
    [[nodiscard]] SteadyTime expires_at() const;
    /// Why it must be given up at `now`, if it must.
    [[nodiscard]] std::optional<Error> interruption(SteadyTime now) const;
    /// Its result, once libcurl has ended it with `code`.
    [[nodiscard]] Result<Response> result(CURLcode code);

private:
    template <class Value>
    void set(CURLoption option, Value value) {
        accepted_ = curl_easy_setopt(handle_.get(), option, value) == CURLE_OK && accepted_;
    }
    void set_connection();
    void set_message();
    void set_headers();
    void set_callbacks();
    void add_header(const std::string& line);

    /// Runs a step for libcurl, which can take neither an Error nor an exception. False if it failed.
    template <class Step>
    bool guarded(Step step) noexcept;
    [[nodiscard]] Result<> on_connected();
    [[nodiscard]] Result<std::size_t> on_read(std::span<char> buffer);
    [[nodiscard]] Result<> on_header(std::string_view line);
    [[nodiscard]] Result<> on_body(std::string_view bytes);
    /// A failure of the connection, classified by whether anything was sent.
    [[nodiscard]] Error broken(std::string_view what, ErrorCode code = ErrorCode::other) const;

    const ClientOptions& options_;
    const Request& request_;
    std::string authority_;
    std::array<char, CURL_ERROR_SIZE> reason_{};
    std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, curl_slist_free_all};
    std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{curl_easy_init(), curl_easy_cleanup};
    bool accepted_ = true;

    SteadyTime last_progress_ = std::chrono::steady_clock::now();
    Duration budget_ = std::min(options_.total_timeout, request_.deadline.left());
    SteadyTime ends_at_ = std::chrono::steady_clock::now() + budget_;
    bool sent_ = false;
    std::uint64_t body_sent_ = 0;
    std::size_t head_bytes_ = 0;
    bool head_complete_ = false;
    Response response_;
    std::optional<Error> error_;
};

}  // namespace holdfast::http
