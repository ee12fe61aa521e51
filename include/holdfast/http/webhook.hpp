#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <holdfast/http/client.hpp>

namespace holdfast::http {

/// One job, as it is posted.
struct Delivery {
    /// Tells this job's store from every other, and never changes: a random id kept in the store. Add the
    /// key prefix if one store holds several.
    std::string_view store_id{};
    std::string_view queue{};
    std::string_view job_id{};
    /// When the job was added, as an id can be used again once its job is removed.
    WallTime created{};
    std::string_view name{};
    std::uint32_t attempt = 1;
    /// JSON text.
    std::string_view payload{};
    Deadline deadline{};
    std::stop_token stop{};
};

/// The value of `Idempotency-Key`: a quoted hash of the store, queue, job id and time of creation.
[[nodiscard]] std::string idempotency_key(const Delivery& delivery);

/// Posts jobs to one URL. Thread-safe.
class Webhook {
public:
    /// `headers` go with every post, for example `Authorization`. They may replace `Content-Type`, but none
    /// that describes the job.
    [[nodiscard]] static Result<Webhook> create(std::string url, Headers headers = {},
                                                ClientOptions options = {});

    /// Posts once, and returns the body of a 2xx reply. The key makes a repeat harmless, so an unknown
    /// outcome is `transient`, as is 409, by which a server says that an earlier attempt is still running.
    /// 429 and 503 are `throttled`.
    [[nodiscard]] Result<std::string> deliver(const Delivery& delivery) const;

private:
    Webhook(std::string url, Headers headers, Client client)
        : url_(std::move(url)), headers_(std::move(headers)), client_(std::move(client)) {}

    std::string url_;
    Headers headers_;
    Client client_;
};

}  // namespace holdfast::http
