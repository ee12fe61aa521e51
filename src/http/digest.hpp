#pragma once

// Hashes, as bytes. They are here, and not in `core`, as this is the lowest module that needs OpenSSL. Each
// throws BadResult if OpenSSL lacks its algorithm.

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace holdfast::http {

/// The hash of bytes that come in pieces.
class Digest {
public:
    enum class Kind { md5, sha256, sha512 };

    explicit Digest(Kind kind);

    Digest& add(std::string_view bytes);
    /// Call it once.
    [[nodiscard]] std::string finish();

private:
    std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

[[nodiscard]] std::string sha256(std::string_view bytes);
[[nodiscard]] std::string hmac_sha256(std::string_view key, std::string_view bytes);

}  // namespace holdfast::http
