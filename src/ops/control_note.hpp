#pragma once

#include <holdfast/ops/controls.hpp>

namespace holdfast::ops {

inline constexpr const char* control_note = "controls";

[[nodiscard]] std::string encode_controls(const ControlState& state);
/// No note is no controls.
[[nodiscard]] Result<ControlState> decode_controls(const std::optional<std::string>& note);

}  // namespace holdfast::ops
