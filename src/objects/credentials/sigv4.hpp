#pragma once

#include <string>
#include <string_view>

#include <holdfast/http/client.hpp>

#include "objects/credentials/canonical.hpp"
#include "objects/credentials/renewer.hpp"

namespace holdfast::objects::credentials {

inline constexpr std::string_view unsigned_payload = "UNSIGNED-PAYLOAD";

struct Signing {
    const Credential& credential;
    std::string_view region;
    WallTime time;
    /// The body's SHA-256 in hex, or `unsigned_payload`.
    std::string_view payload;
};

/// AWS Signature Version 4, by S3's rule: a path is encoded once, and never normalized. Thread-safe.
class SigV4 {
public:
    explicit SigV4(std::string service) : service_(std::move(service)) {}

    /// Sets the headers for the date, the token and the signature.
    void sign(http::Request& request, const Signing& signing);
    /// The request's URL with the signature in its query.
    [[nodiscard]] std::string presign(const http::Request& request, const Signing& signing,
                                      Duration lifetime);

private:
    struct Draft;
    [[nodiscard]] Draft draft(const http::Request& request, const Signing& signing, std::string date) const;
    [[nodiscard]] std::string signature(const Draft& draft, std::string_view url, const Signing& signing);
    [[nodiscard]] std::string key(const std::string& secret, const std::string& scope);

    std::string service_;
    /// The last key that was derived, and what from.
    Mutex mutex_;
    std::string key_ HOLDFAST_GUARDED_BY(mutex_);
    std::string secret_ HOLDFAST_GUARDED_BY(mutex_);
    std::string scope_ HOLDFAST_GUARDED_BY(mutex_);
};

}  // namespace holdfast::objects::credentials
