#pragma once

#include <holdfast/objects/location.hpp>

namespace holdfast::objects {

/// A bucket or container, and a prefix in it that is empty or ends in `/`.
struct CloudRoot {
    std::string bucket;
    std::string prefix;
};

struct CloudPlace {
    bool is_s3 = false;
    CloudRoot root{};
    std::string key{};
};

/// None for a path.
[[nodiscard]] Result<std::optional<CloudPlace>> parse_location(std::string_view text, bool folder);

/// `root` is absolute and ends in `/`. `named` is a key that the user gave, which is read although it may
/// be a symlink.
[[nodiscard]] std::shared_ptr<ObjectStore> open_file_store(std::string root, std::string named);
[[nodiscard]] Result<std::shared_ptr<ObjectStore>> open_s3_store(CloudRoot root, const AccessOptions& access);
[[nodiscard]] Result<std::shared_ptr<ObjectStore>> open_azure_store(CloudRoot root,
                                                                    const AccessOptions& access);

/// Refuses a key that could lead out of the root: one with `.` or `..` between slashes.
[[nodiscard]] Result<> check_stays_inside(std::string_view key);

/// "the name `why`"
[[nodiscard]] Error unsafe_name(std::string_view why);

}  // namespace holdfast::objects
