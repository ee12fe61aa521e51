#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <holdfast/objects/store.hpp>

namespace holdfast::objects {

/// The settings of one side of a copy. What is empty comes from the environment and the AWS files.
struct LocationOptions {
    /// An AWS profile, or an Azure storage account.
    std::string profile{};
    /// The service's URL. For Azure it includes the account, if that is part of the path.
    std::string endpoint{};
    std::string region{};
    bool anonymous = false;
    /// Lets Azure's managed identity be used.
    bool managed_identity = false;
    /// Takes the location for a folder although it does not end in `/`.
    bool folder = false;
    /// Looks up an environment variable, in place of the process's own.
    std::function<std::optional<std::string>(const char* name)> environment{};
};

struct Location {
    /// Rooted at the folder that the location is, or else is in.
    std::shared_ptr<ObjectStore> store{};
    /// The one object that was named. Empty for a folder.
    std::string key{};
};

/// Opens a path, `s3://bucket/key` or `az://container/key`. It is a folder if it ends in `/`, is a whole
/// bucket or container, or is a folder on disk. Keys are taken as written, with no percent-decoding.
/// Nothing is created and no server is asked. Errors are `invalid_input`.
[[nodiscard]] Result<Location> open_location(std::string_view text, const LocationOptions& options = {});

}  // namespace holdfast::objects
