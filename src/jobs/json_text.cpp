#include "jobs/json_text.hpp"

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include <holdfast/jobs/limits.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "jobs/names.hpp"

namespace holdfast::detail {
namespace {

/// Accepts whatever the parser finds, and builds nothing.
struct AcceptAll {
    static constexpr std::size_t max_array_size = -1UL;
    static constexpr std::size_t max_object_size = -1UL;
    static constexpr std::size_t max_string_size = -1UL;
    static constexpr std::size_t max_key_size = -1UL;

    static constexpr auto accept = [](const auto&...) { return true; };
    static constexpr auto on_document_begin = accept, on_document_end = accept, on_array_begin = accept,
                          on_array_end = accept, on_object_begin = accept, on_object_end = accept,
                          on_null = accept, on_bool = accept;
    static constexpr auto accept_text = [](boost::json::string_view, const auto&...) { return true; };
    static constexpr auto on_string_part = accept_text, on_string = accept_text, on_key_part = accept_text,
                          on_key = accept_text, on_number_part = accept_text, on_comment_part = accept_text,
                          on_comment = accept_text;
    static constexpr auto accept_number = [](auto, boost::json::string_view, const auto&) { return true; };
    static constexpr auto on_int64 = accept_number, on_uint64 = accept_number, on_double = accept_number;
};

std::size_t scan_json(std::string_view text, boost::json::error_code& error) {
    boost::json::parse_options options;
    options.max_depth = limits::json_depth;
    return boost::json::basic_parser<AcceptAll>(options).write_some(false, text.data(), text.size(), error);
}

/// JSON allows half of a surrogate pair, and JavaScript writes one for a string that was cut inside an emoji.
/// The parser does not, so it gets a copy with other escapes in their place.
std::string without_surrogates(std::string_view text) {
    std::string copy(text);
    for (auto at = copy.find("\\u"); at != std::string::npos; at = copy.find("\\u", at + 2)) {
        if (copy[at + 2] == 'd' || copy[at + 2] == 'D') {
            copy[at + 2] = 'a';
        }
    }
    return copy;
}

}  // namespace

Result<> validate_json(std::string_view what, std::string_view text, std::size_t max_bytes) {
    HOLDFAST_TRY(validate_size(what, text.size(), max_bytes));
    boost::json::error_code error;
    std::size_t read = scan_json(text, error);
    if (error && text.find("\\u") != std::string_view::npos) {
        read = scan_json(without_surrogates(text), error);
    }
    if (!error && read == text.size()) {
        return {};
    }
    if (error == boost::json::error::too_deep) {
        return fail(Error::invalid_input(
            fmt::format("{} is nested deeper than the limit of {}", what, limits::json_depth)));
    }
    std::string cause = error ? error.message() : "more text after the value";
    if (!is_utf8(text)) {
        cause = "the text is not UTF-8";
    }
    return fail(
        Error::invalid_input(fmt::format("{} is not valid JSON: {} at byte {}", what, cause, read + 1)));
}

std::string quote_json(std::string_view text) {
    return boost::json::serialize(boost::json::string_view(text));
}

}  // namespace holdfast::detail
