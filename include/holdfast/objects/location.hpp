#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <holdfast/objects/credentials.hpp>
#include <holdfast/objects/store.hpp>

namespace holdfast::objects {

struct LocationOptions {
    /// Not used for a path.
    AccessOptions access{};
    /// Takes the location for a folder although it does not end in `/`.
    bool folder = false;
};

struct Location {
    /// Rooted at the folder that the location is, or else is in.
    std::shared_ptr<ObjectStore> store{};
    /// The one object that was named. Empty for a folder.
    std::string key{};
};

/// Opens a path, `s3://bucket/key` or `az://container/key`. It is a folder if it ends in `/`, is a whole
/// bucket or container, or is a folder on disk. Keys are taken as written, with no percent-decoding.
/// Nothing is created, and no server is asked but for a credential. Faulty settings are `invalid_input`.
[[nodiscard]] Result<Location> open_location(std::string_view text, const LocationOptions& options = {});

}  // namespace holdfast::objects
