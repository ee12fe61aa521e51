#pragma once

// The sources of Microsoft Entra's bearer tokens for Azure Storage.

#include "objects/credentials/renewer.hpp"
#include "objects/credentials/settings.hpp"

namespace holdfast::objects::credentials {

/// A service principal with a secret, or else a workload identity.
[[nodiscard]] Result<Source> application_identity(const Settings& variables, const Clock& clock);

/// That of App Service or Container Apps if the variables name one, or else the virtual machine's.
[[nodiscard]] Source managed_identity(const Settings& variables, const Clock& clock);

/// Reads the answer of either kind of identity's service.
[[nodiscard]] Result<Credential> bearer_token(std::string_view document, const Clock& clock);

}  // namespace holdfast::objects::credentials
