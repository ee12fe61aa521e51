#pragma once

#include <stdexcept>

#include "core/text.hpp"
#include "support/certificate.hpp"
#include "support/eventually.hpp"
#include "support/process.hpp"

namespace holdfast::testing {

/// OpenSSL's test server, with a new certificate for 127.0.0.1. It answers any GET with a page.
class TlsServer {
public:
    TlsServer() {
        process_.emplace(std::vector<std::string>{"openssl", "s_server", "-www", "-accept", "127.0.0.1:0",
                                                  "-key", folder_ / "key.pem", "-cert", certificate()});
        if (!eventually([&] { return process_->out().find("ACCEPT 127.0.0.1:") != std::string::npos; })) {
            throw std::runtime_error("cannot start a TLS server: " + process_->err());
        }
    }

    [[nodiscard]] std::string certificate() const { return certificate_; }
    [[nodiscard]] std::string url(const std::string& host = "127.0.0.1") const {
        const std::string out = process_->out();
        return "https://" + host + std::string(trim(std::string_view(out).substr(out.rfind(':'))));
    }

private:
    TempFolder folder_;
    std::string certificate_ = make_certificate(folder_, "IP:127.0.0.1");
    std::optional<Process> process_;
};

}  // namespace holdfast::testing
