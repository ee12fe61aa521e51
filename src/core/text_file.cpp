#include "core/text_file.hpp"

#include <algorithm>

#include "core/file.hpp"
#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast {
namespace {

Result<std::string> secret_in(std::string_view bytes, std::string_view what) {
    std::string_view text = trim(HOLDFAST_TRY(file_text(bytes)));
    if (text.empty()) {
        return fail(Error::invalid_input("it holds no " + std::string(what)));
    }
    return std::string(trim(take_line(text)));
}

}  // namespace

Result<std::string_view> file_text(std::string_view bytes) {
    if (bytes.find('\0') != std::string_view::npos) {
        return fail(Error::invalid_input("it holds NUL bytes, as UTF-16 does; save it as UTF-8"));
    }
    return without_byte_order_mark(bytes);
}

std::string_view take_line(std::string_view& text) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    return line;
}

Result<std::string> read_secret_file(const std::string& path, std::string_view what) {
    return secret_in(HOLDFAST_TRY(read_small_file(path, std::size_t{1} << 20)), what)
        .map_error([&](const Error& error) { return error.within(printable(path, 1000)); });
}

}  // namespace holdfast
