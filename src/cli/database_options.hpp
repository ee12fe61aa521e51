#pragma once

#include <holdfast/postgres/pool.hpp>

#include "cli/arguments.hpp"

namespace holdfast::cli {

/// Which PostgreSQL database a command uses.
class DatabaseOptions {
public:
    void describe(const Command& command);
    /// Adds a command that takes these options, and --json.
    [[nodiscard]] Command subcommand(const Command& parent, const std::string& name,
                                     const std::string& summary, bool& json);

    /// From --database, or else $HOLDFAST_DATABASE.
    [[nodiscard]] Result<postgres::Pool> open() const;

private:
    std::optional<std::string> url_;
};

}  // namespace holdfast::cli
