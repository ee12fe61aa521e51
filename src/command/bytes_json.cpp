#include "command/bytes_json.hpp"

#include <boost/json/parse.hpp>

#include "core/text.hpp"

namespace holdfast::command {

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

}  // namespace holdfast::command
