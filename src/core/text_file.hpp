#pragma once

// Small text files, as people save them.

#include <string>
#include <string_view>

#include <holdfast/core/result.hpp>

namespace holdfast {

/// A file's bytes without a byte order mark. It refuses UTF-16, which Windows' tools often write.
[[nodiscard]] Result<std::string_view> file_text(std::string_view bytes);

/// Takes the first line off `text`, and gives it without its end, which is LF, CRLF or CR.
[[nodiscard]] std::string_view take_line(std::string_view& text);

/// The first line of a file that is not blank, without the white space around it. `what` is "password" or
/// "token". Any error is `invalid_input`, and begins with the path.
[[nodiscard]] Result<std::string> read_secret_file(const std::string& path, std::string_view what);

}  // namespace holdfast
