#include "http/trust.hpp"

#include <map>
#include <memory>

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "core/mutex.hpp"

namespace holdfast::http {
namespace {

using Certificates = std::shared_ptr<X509_STORE>;

/// None if they cannot be read.
Certificates load_certificates(CURL* handle, const std::string& ca_file) {
    const char* file = ca_file.c_str();
    const char* folder = nullptr;
    if (ca_file.empty()) {
        // These give the defaults that libcurl was built with.
        curl_easy_getinfo(handle, CURLINFO_CAINFO, &file);
        curl_easy_getinfo(handle, CURLINFO_CAPATH, &folder);
    }
    Certificates store(X509_STORE_new(), X509_STORE_free);
    if (!store || (file != nullptr && X509_STORE_load_file(store.get(), file) != 1) ||
        (folder != nullptr && X509_STORE_load_path(store.get(), folder) != 1)) {
        ERR_clear_error();
        return nullptr;
    }
    // As libcurl has it.
    X509_STORE_set_flags(store.get(), X509_V_FLAG_TRUSTED_FIRST | X509_V_FLAG_PARTIAL_CHAIN);
    return store;
}

CURLcode use_shared_certificates(CURL* handle, void* context, void* data) {
    static Mutex mutex;
    static std::map<std::string, std::pair<Certificates, SteadyTime>> loaded;
    const std::string ca_file = static_cast<const char*>(data);
    const SteadyTime now = std::chrono::steady_clock::now();
    const Lock lock(mutex);
    auto& [store, expires] = loaded[ca_file];
    if (!store || now >= expires) {
        store = load_certificates(handle, ca_file);
        expires = now + std::chrono::hours{1};
    }
    if (!store) {
        return CURLE_SSL_CACERT_BADFILE;
    }
    SSL_CTX_set1_cert_store(static_cast<SSL_CTX*>(context), store.get());
    return CURLE_OK;
}

}  // namespace

bool set_trust(CURL* handle, const std::string& ca_file) {
    constexpr const char* none = nullptr;
    // libcurl would add these to the shared certificates.
    for (const CURLoption own :
         {CURLOPT_CAINFO, CURLOPT_CAPATH, CURLOPT_PROXY_CAINFO, CURLOPT_PROXY_CAPATH}) {
        if (curl_easy_setopt(handle, own, none) != CURLE_OK) {
            return false;
        }
    }
    return curl_easy_setopt(handle, CURLOPT_CA_CACHE_TIMEOUT, 0L) == CURLE_OK &&
           curl_easy_setopt(handle, CURLOPT_SSL_CTX_DATA, ca_file.c_str()) == CURLE_OK &&
           curl_easy_setopt(handle, CURLOPT_SSL_CTX_FUNCTION, use_shared_certificates) == CURLE_OK;
}

}  // namespace holdfast::http
