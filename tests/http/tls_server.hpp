#pragma once

#include <stdexcept>

#include "core/text.hpp"
#include "support/eventually.hpp"
#include "support/process.hpp"

namespace holdfast::testing {

/// OpenSSL's test server, with a new certificate for 127.0.0.1. It answers any GET with a page.
class TlsServer {
public:
    TlsServer() {
        const ProcessEnd made = run_process({"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes",
                                             "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1",
                                             "-keyout", folder_ / "key", "-out", certificate()});
        process_.emplace(std::vector<std::string>{"openssl", "s_server", "-www", "-accept", "127.0.0.1:0",
                                                  "-key", folder_ / "key", "-cert", certificate()});
        if (made.status != 0 ||
            !eventually([&] { return process_->out().find("ACCEPT 127.0.0.1:") != std::string::npos; })) {
            throw std::runtime_error("cannot start a TLS server: " + made.err + process_->err());
        }
    }

    [[nodiscard]] std::string certificate() const { return folder_ / "cert"; }
    [[nodiscard]] std::string url(const std::string& host = "127.0.0.1") const {
        const std::string out = process_->out();
        return "https://" + host + std::string(trim(std::string_view(out).substr(out.rfind(':'))));
    }

private:
    TempFolder folder_;
    std::optional<Process> process_;
};

}  // namespace holdfast::testing
