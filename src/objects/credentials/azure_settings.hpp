#pragma once

#include "objects/credentials/renewer.hpp"
#include "objects/credentials/settings.hpp"

namespace holdfast::objects::credentials {

/// At most one of `key`, `sas` and `source.fetch` is set; none for anonymous access.
struct AzureAccess {
    std::string endpoint{};
    std::string account{};
    /// Decoded.
    std::string key{};
    /// A query, without its "?".
    std::string sas{};
    Source source{};
};

/// Chooses among the options and the environment. It sends nothing.
[[nodiscard]] Result<AzureAccess> find_azure_access(const AccessOptions& options);

}  // namespace holdfast::objects::credentials
