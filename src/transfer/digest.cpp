#include "transfer/digest.hpp"

#include <array>
#include <span>

#include <openssl/evp.h>

#include <holdfast/core/result.hpp>

namespace holdfast::transfer {
namespace {

using DigestContext = std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)>;

DigestContext begin_digest(const EVP_MD* algorithm) {
    DigestContext context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    if (EVP_DigestInit(context.get(), algorithm) != 1) {
        throw BadResult(Error::permanent("OpenSSL lacks SHA-256 or MD5"));
    }
    return context;
}

std::string finish_digest(EVP_MD_CTX* context, std::size_t bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
    EVP_DigestFinal(context, digest.data(), nullptr);
    std::string text;
    for (const unsigned byte : std::span(digest).first(bytes)) {
        text += {digits[byte / 16], digits[byte % 16]};
    }
    return text;
}

}  // namespace

std::string fingerprint(std::initializer_list<std::string_view> texts) {
    // Looking the algorithm up costs more than hashing a key.
    static const EVP_MD* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
    const DigestContext context = begin_digest(sha256);
    for (const std::string_view text : texts) {
        const std::string length = std::to_string(text.size()) + ':';
        EVP_DigestUpdate(context.get(), length.data(), length.size());
        EVP_DigestUpdate(context.get(), text.data(), text.size());
    }
    return finish_digest(context.get(), 12);
}

Md5::Md5() : context_(begin_digest(EVP_md5())) {}

void Md5::add(std::string_view bytes) {
    EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

std::string Md5::finish() {
    return finish_digest(context_.get(), 16);
}

}  // namespace holdfast::transfer
