#pragma once

#include <string>
#include <string_view>

namespace holdfast::objects {

/// A name that Azure takes. One that is not a C# identifier gets `hf_` before it, and `_` and two hexadecimal
/// digits for each character but letters and digits: `a-b` becomes `hf_a_2db`.
[[nodiscard]] std::string to_azure_name(std::string_view name);
/// The name that `to_azure_name` was given.
[[nodiscard]] std::string from_azure_name(std::string_view name);

/// A value that Azure takes. One that is not ASCII is encoded by RFC 2047, as S3 does itself.
[[nodiscard]] std::string to_azure_value(std::string_view value);

}  // namespace holdfast::objects
