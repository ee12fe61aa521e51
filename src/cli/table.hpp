#pragma once

#include <optional>
#include <string>
#include <vector>

#include <holdfast/core/result.hpp>

namespace holdfast::cli {

/// Aligned columns on stdout, for people. Cells are made safe for a terminal.
class Table {
public:
    /// With no headings there is no first line.
    explicit Table(std::vector<std::string> headings = {});

    /// A long table is printed in parts as it grows.
    [[nodiscard]] Result<> add(const std::vector<std::string>& cells);
    [[nodiscard]] Result<> finish();

private:
    std::vector<std::vector<std::string>> rows_;
    std::vector<std::size_t> widths_;
};

/// In the user's time zone, to the second; "" for none.
[[nodiscard]] std::string local_time(std::optional<WallTime> time);

}  // namespace holdfast::cli
