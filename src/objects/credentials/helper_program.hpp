#pragma once

#include "objects/credentials/settings.hpp"

namespace holdfast::objects::credentials {

/// What a shell command prints, if it exits 0 within `limit`. It shares our terminal and stderr, so that it
/// can ask for a code. Errors quote neither the command nor its output.
[[nodiscard]] Result<std::string> run_helper(std::string command, const Settings& environment,
                                             Duration limit = std::chrono::minutes{2});

}  // namespace holdfast::objects::credentials
