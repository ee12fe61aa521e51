// OpenSSL's one-call functions look the algorithm up under a lock every time, which costs more than the hash
// of a short text. So each is looked up once.

#include "http/digest.hpp"

#include <array>

#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <holdfast/core/result.hpp>

namespace holdfast::http {
namespace {

using HashBytes = std::array<unsigned char, EVP_MAX_MD_SIZE>;
using MacContext = std::unique_ptr<EVP_MAC_CTX, decltype(&EVP_MAC_CTX_free)>;

void expect_hashed(bool worked) {
    if (!worked) {
        throw BadResult(Error::permanent("OpenSSL cannot compute MD5 or SHA-2"));
    }
}

template <Digest::Kind kind>
const EVP_MD* fetched(const char* name) {
    static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, name, nullptr);
    return algorithm;
}

const EVP_MD* algorithm_of(Digest::Kind kind) {
    using Kind = Digest::Kind;
    if (kind == Kind::md5) {
        return fetched<Kind::md5>("MD5");
    }
    return kind == Kind::sha256 ? fetched<Kind::sha256>("SHA256") : fetched<Kind::sha512>("SHA512");
}

MacContext new_hmac_context() {
    static EVP_MAC* const hmac = EVP_MAC_fetch(nullptr, "HMAC", nullptr);
    MacContext context(hmac != nullptr ? EVP_MAC_CTX_new(hmac) : nullptr, EVP_MAC_CTX_free);
    std::string name = "SHA256";
    const std::array settings{OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, name.data(), 0),
                              OSSL_PARAM_construct_end()};
    expect_hashed(context && EVP_MAC_CTX_set_params(context.get(), settings.data()) == 1);
    return context;
}

const unsigned char* as_unsigned(std::string_view bytes) {
    // To OpenSSL, a null key means the one that the context had before.
    return reinterpret_cast<const unsigned char*>(bytes.empty() ? "" : bytes.data());
}

}  // namespace

Digest::Digest(Kind kind) : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
    expect_hashed(context_ && EVP_DigestInit_ex2(context_.get(), algorithm_of(kind), nullptr) == 1);
}

Digest& Digest::add(std::string_view bytes) {
    expect_hashed(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1);
    return *this;
}

std::string Digest::finish() {
    HashBytes hash{};
    unsigned size = 0;
    expect_hashed(EVP_DigestFinal_ex(context_.get(), hash.data(), &size) == 1);
    return {hash.begin(), hash.begin() + size};
}

std::string sha256(std::string_view bytes) {
    return Digest(Digest::Kind::sha256).add(bytes).finish();
}

std::string hmac_sha256(std::string_view key, std::string_view bytes) {
    static thread_local const MacContext context = new_hmac_context();
    HashBytes hash{};
    std::size_t size = 0;
    expect_hashed(EVP_MAC_init(context.get(), as_unsigned(key), key.size(), nullptr) == 1 &&
                  EVP_MAC_update(context.get(), as_unsigned(bytes), bytes.size()) == 1 &&
                  EVP_MAC_final(context.get(), hash.data(), &size, hash.size()) == 1);
    return {hash.begin(), hash.begin() + size};
}

}  // namespace holdfast::http
