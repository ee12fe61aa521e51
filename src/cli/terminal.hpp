#pragma once

// Everything that the program prints goes through here, so that it never lands on the progress bar.
// Thread-safe.

#include <stop_token>
#include <string_view>

#include <holdfast/core/result.hpp>

namespace holdfast::cli {

/// To stdout, through a buffer.
[[nodiscard]] Result<> print(std::string_view bytes);
[[nodiscard]] Result<> print_line(std::string_view text);
[[nodiscard]] Result<> flush_output();

/// To stderr, as it is.
void print_errors(std::string_view bytes);
/// A command's stderr: as that, or as a log record for each line if `tell` writes those. After `stop` it
/// drops what stderr has no room for.
void forward_errors(std::string_view bytes, const std::stop_token& stop);
/// To stderr, as "holdfast: `message`".
void tell(std::string_view message);
/// As that, for progress and whatever else is not amiss. Its log record has the level `info`.
void tell_news(std::string_view message);
/// As `tell`, for why the program fails, which no log level hides.
void tell_failure(std::string_view message);
/// Makes `tell` write log records, so that all of stderr has one format. Call it before any thread starts.
void tell_through_log(bool through_log);

/// How many columns stderr's terminal has; zero if it is not one.
[[nodiscard]] std::size_t status_width();
/// Keeps `text` on the terminal's last line. An empty one clears it.
void show_status(std::string_view text);

}  // namespace holdfast::cli
