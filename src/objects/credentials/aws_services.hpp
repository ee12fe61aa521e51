#pragma once

// The services and programs that hand out temporary AWS credentials.

#include "objects/credentials/renewer.hpp"
#include "objects/credentials/settings.hpp"

namespace holdfast::objects::credentials {

/// All of the sources use the same names, in JSON or XML.
[[nodiscard]] Result<Credential> aws_credential(std::string_view document);

/// Where the Security Token Service is.
struct Sts {
    std::string endpoint{};
    std::string region{};
    std::string ca_file{};
    const Clock* clock = nullptr;
};

/// `role` has a profile's settings: `role_arn`, and perhaps `role_session_name`, `duration_seconds` and
/// `external_id`.
[[nodiscard]] Source assumed_role(const Sts& sts, const Settings& role, Source base);
/// `role` has `web_identity_token_file` too.
[[nodiscard]] Source web_identity(const Sts& sts, const Settings& role);

[[nodiscard]] Source credential_process(std::string origin, std::string command, Settings environment);

/// Empty if the environment names none. Plain HTTP may go only to this machine or to ECS's and EKS's agents.
[[nodiscard]] Result<std::string> container_url(const Settings& environment);
[[nodiscard]] Source container_role(std::string url, Settings environment);

[[nodiscard]] Source instance_role(std::string endpoint, bool needs_token);

}  // namespace holdfast::objects::credentials
