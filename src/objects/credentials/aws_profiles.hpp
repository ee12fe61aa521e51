#pragma once

#include <map>
#include <string>
#include <string_view>

#include "objects/credentials/settings.hpp"

namespace holdfast::objects::credentials {

/// By name, such as "profile work". A setting that is indented under another is "s3.addressing_style".
using Sections = std::map<std::string, Settings>;

/// Errors give a line's number, and never its text.
[[nodiscard]] Result<Sections> parse_aws_file(std::string_view text);

/// `~/.aws/config` and `~/.aws/credentials`, or the files that the environment names.
class AwsProfiles {
public:
    [[nodiscard]] static Result<AwsProfiles> read(const Settings& environment);

    /// Its settings from both files, with those of its `services` section. Only "default" may be missing.
    [[nodiscard]] Result<Settings> profile(const std::string& name) const;

private:
    Sections config_;
    Sections credentials_;
    std::string paths_;
};

}  // namespace holdfast::objects::credentials
