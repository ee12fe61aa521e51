#pragma once

#include "objects/credentials/renewer.hpp"
#include "objects/credentials/settings.hpp"

namespace holdfast::objects::credentials {

struct AwsAccess {
    std::string endpoint{};
    std::string region{};
    std::string ca_file{};
    std::string addressing_style{};
    /// It has no `fetch` for anonymous access.
    Source source{};
    /// Set if `source` is only a last resort: what to tell the user should it fail.
    std::string advice{};
};

/// Chooses among the options, the environment and the profiles, in the order of AWS's own tools. It sends
/// nothing.
[[nodiscard]] Result<AwsAccess> find_aws_access(const AccessOptions& options);

}  // namespace holdfast::objects::credentials
