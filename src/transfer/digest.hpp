#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace holdfast::transfer {

/// 24 hexadecimal digits that stand for a list of texts.
[[nodiscard]] std::string fingerprint(std::initializer_list<std::string_view> texts);

}  // namespace holdfast::transfer
