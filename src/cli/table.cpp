#include "cli/table.hpp"

#include <cctz/time_zone.h>
#include <fmt/format.h>

#include "cli/terminal.hpp"
#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::cli {
namespace {

/// The columns that `text` takes on a terminal. fmt knows which characters are wide, and pads by it.
std::size_t display_width(const std::string& text) {
    const std::size_t plenty = text.size() + 1;
    return plenty - (fmt::formatted_size("{:{}}", text, plenty) - text.size());
}

}  // namespace

Table::Table(std::vector<std::string> headings) {
    if (!headings.empty()) {
        rows_.push_back(std::move(headings));
    }
}

Result<> Table::add(const std::vector<std::string>& cells) {
    auto& row = rows_.emplace_back();
    for (const std::string& cell : cells) {
        row.push_back(printable(cell, cell.size()));
    }
    return rows_.size() < 1000 ? Result<>() : finish();
}

Result<> Table::finish() {
    for (const auto& row : rows_) {
        widths_.resize(std::max(widths_.size(), row.size()));
        for (std::size_t column = 0; column + 1 < row.size(); ++column) {
            widths_[column] = std::max(widths_[column], display_width(row[column]));
        }
    }
    for (const auto& row : std::exchange(rows_, {})) {
        std::string line;
        for (std::size_t column = 0; column < row.size(); ++column) {
            line += fmt::format("{:{}}  ", row[column], widths_[column]);
        }
        HOLDFAST_TRY(print_line(line.substr(0, line.find_last_not_of(' ') + 1)));
    }
    return {};
}

std::string local_time(std::optional<WallTime> time) {
    static const cctz::time_zone zone = cctz::local_time_zone();
    return time ? cctz::format("%Y-%m-%d %H:%M:%S", *time, zone) : "";
}

}  // namespace holdfast::cli
