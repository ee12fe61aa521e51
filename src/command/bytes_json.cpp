#include "command/bytes_json.hpp"

#include <boost/json/parse.hpp>

#include "core/text.hpp"
#include "jobs/json_text.hpp"

namespace holdfast::command {

std::string bytes_to_json(std::string_view bytes) {
    if (is_utf8(bytes)) {
        return detail::quote_json(bytes);
    }
    return R"({"base64":")" + to_base64(bytes) + R"("})";
}

Result<std::string> bytes_from_json(std::string_view json) {
    boost::json::error_code error;
    const boost::json::value value = boost::json::parse(json, error);
    if (value.is_string()) {
        return std::string(value.get_string());
    }
    const boost::json::value* encoded = value.find_pointer("/base64", error);
    if (encoded == nullptr || !encoded->is_string()) {
        return fail(Error::permanent("the payload is neither a string nor base64"));
    }
    return from_base64(encoded->get_string());
}

std::string json_or_bytes(std::string_view bytes) {
    return detail::validate_json("", bytes, bytes.size()) ? std::string(trim(bytes)) : bytes_to_json(bytes);
}

}  // namespace holdfast::command
