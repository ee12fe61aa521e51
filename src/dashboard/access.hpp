#pragma once

#include <optional>
#include <string>

#include <holdfast/dashboard/dashboard.hpp>
#include <holdfast/http/problem.hpp>

namespace holdfast::dashboard {

/// Decides from a request's headers whether it may be answered. Each check returns the refusal, if any.
class Access {
public:
    [[nodiscard]] static Result<Access> create(const DashboardOptions& options);

    /// Keeps out other sites' pages, also one whose name has been pointed at this machine.
    [[nodiscard]] std::optional<http::Problem> check_site(const http::Headers& headers) const;
    [[nodiscard]] std::optional<http::Problem> check_token(const http::Headers& headers) const;

    [[nodiscard]] const std::string& token() const { return token_; }
    /// Empty, or else it ends in a slash.
    [[nodiscard]] const std::string& public_url() const { return public_url_; }

private:
    std::string token_;
    std::string listen_host_;
    std::string public_host_;
    std::string public_origin_;
    std::string public_url_;
};

}  // namespace holdfast::dashboard
