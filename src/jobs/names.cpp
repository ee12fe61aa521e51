#include "jobs/names.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include <holdfast/core/units.hpp>
#include <holdfast/jobs/limits.hpp>

#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::detail {
namespace {

// In Redis a job's key is the queue's key plus the id, so an id must not spell one of the queue's other keys.
constexpr auto queue_keys = std::to_array<std::string_view>(
    {"active", "completed", "delayed", "events", "failed", "id", "limiter", "marker", "meta", "paused", "pc",
     "prioritized", "repeat", "stalled", "stalled-check", "wait", "waiting-children"});
constexpr auto queue_key_prefixes =
    std::to_array<std::string_view>({"0:", "de:", "dn:", "meta:", "metrics:", "repeat:"});

bool is_integer(std::string_view text) {
    const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
    return text == "0" || (!digits.empty() && !digits.starts_with('0') &&
                           digits.find_first_not_of("0123456789") == std::string_view::npos);
}

std::string_view fault_in_id(std::string_view id) {
    if (is_integer(id)) {
        return "cannot be an integer, as the queue numbers its own jobs";
    }
    if (std::ranges::find(queue_keys, id) != queue_keys.end() ||
        std::ranges::any_of(queue_key_prefixes,
                            [&](std::string_view prefix) { return id.starts_with(prefix); })) {
        return "is reserved for the queue's own use";
    }
    const auto colons = std::ranges::count(id, ':');
    return colons == 0 || colons == 2 ? "" : "must have no ':' or exactly two";
}

}  // namespace

Result<> validate_size(std::string_view what, std::size_t bytes, std::size_t max_bytes) {
    if (bytes > max_bytes) {
        return fail(Error::invalid_input(
            fmt::format("{} is {} bytes, over the limit of {}", what, bytes, format_size(max_bytes))));
    }
    return {};
}

Result<> validate_text(std::string_view what, std::string_view text) {
    HOLDFAST_TRY(validate_size(what, text.size(), limits::text_bytes));
    if (!is_utf8(text) || text.find('\0') != std::string_view::npos) {
        return fail(Error::invalid_input(fmt::format("{} must be UTF-8 text with no NUL", what)));
    }
    return {};
}

Result<> validate_label(std::string_view what, std::string_view label) {
    if (label.empty()) {
        return fail(Error::invalid_input(fmt::format("{} cannot be empty", what)));
    }
    HOLDFAST_TRY(validate_size(what, label.size(), limits::name_bytes));
    return validate_text(what, label);
}

Result<> validate_queue_name(std::string_view name) {
    HOLDFAST_TRY(validate_label("the queue's name", name));
    if (name.find(':') != std::string_view::npos) {
        return fail(
            Error::invalid_input(fmt::format("the queue's name '{}' cannot contain ':'", printable(name))));
    }
    return {};
}

Result<> validate_custom_id(std::string_view id) {
    HOLDFAST_TRY(validate_label("the job's id", id));
    if (const std::string_view fault = fault_in_id(id); !fault.empty()) {
        return fail(Error::invalid_input(fmt::format("the job's id '{}' {}", printable(id), fault)));
    }
    return {};
}

Result<> validate_partition(const Partition& partition) {
    HOLDFAST_TRY(validate_label("the cursor's namespace", partition.space));
    return validate_label("the cursor's key", partition.key);
}

}  // namespace holdfast::detail
