#pragma once

#include <stdexcept>

#include "support/process.hpp"

namespace holdfast::testing {

/// Writes a self-signed certificate for `name`, and its key as key.pem. Returns the certificate's path.
inline std::string make_certificate(const TempFolder& folder, const std::string& name = "DNS:localhost") {
    const ProcessEnd end = run_process(
        {"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
         "-keyout", "key.pem", "-out", "cert.pem", "-subj", "/CN=test", "-addext", "subjectAltName=" + name},
        {.folder = folder.path()});
    if (end.status != 0) {
        throw std::runtime_error("openssl failed: " + end.err);
    }
    return folder / "cert.pem";
}

}  // namespace holdfast::testing
