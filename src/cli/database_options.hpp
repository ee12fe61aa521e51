#pragma once

#include <holdfast/postgres/pool.hpp>

#include "cli/arguments.hpp"

namespace holdfast::cli {

/// Which PostgreSQL database a command uses.
class DatabaseOptions {
public:
    void describe(const Command& command);

    /// From --database, or else $HOLDFAST_DATABASE.
    [[nodiscard]] Result<postgres::Pool> open() const;

private:
    std::optional<std::string> url_;
};

}  // namespace holdfast::cli
