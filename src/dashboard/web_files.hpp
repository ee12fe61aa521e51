#pragma once

#include <span>
#include <string_view>

namespace holdfast::dashboard {

struct WebFile {
    /// Such as "/views/job.mjs".
    std::string_view path;
    std::string_view text;
};

/// The files in web/, as they were at build time.
[[nodiscard]] std::span<const WebFile> web_files();

}  // namespace holdfast::dashboard
