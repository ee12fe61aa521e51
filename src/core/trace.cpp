#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <holdfast/core/trace.hpp>

#include "core/text.hpp"

namespace holdfast {
namespace {

constexpr std::size_t longest_trace_text = 512;
constexpr std::size_t longest_correlation_id = 200;

constinit thread_local const TraceScope* innermost_scope = nullptr;

bool is_header_text(std::string_view text) {
    return text.size() <= longest_trace_text &&
           std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
}

bool is_traceparent(std::string_view text) {
    const auto parts = split(text, '-');
    const auto is_hex = [&](std::size_t index, std::size_t digits) {
        return parts[index].size() == digits &&
               parts[index].find_first_not_of("0123456789abcdef") == std::string_view::npos;
    };
    const auto is_id = [&](std::size_t index, std::size_t digits) {
        return is_hex(index, digits) && parts[index].find_first_not_of('0') != std::string_view::npos;
    };
    // Later versions may have more parts.
    return is_header_text(text) && (parts[0] == "00" ? parts.size() == 4 : parts.size() >= 4) &&
           is_hex(0, 2) && parts[0] != "ff" && is_id(1, 32) && is_id(2, 16) && is_hex(3, 2);
}

bool is_correlation_id(std::string_view text) {
    return text.size() <= longest_correlation_id && text.find('\0') == std::string_view::npos &&
           is_utf8(text);
}

}  // namespace

Trace Trace::received(std::string_view parent, std::string_view state, std::string_view correlation_id) {
    const bool traced = is_traceparent(parent);
    return {.parent = std::string(traced ? parent : ""),
            .state = std::string(traced && is_header_text(state) ? state : ""),
            .correlation_id = std::string(is_correlation_id(correlation_id) ? correlation_id : "")};
}

std::string_view Trace::id() const {
    return parent.size() > 35 ? std::string_view(parent).substr(3, 32) : "";
}

Result<> Trace::validate() const {
    if (!parent.empty() && !is_traceparent(parent)) {
        return fail(Error::invalid_input(fmt::format(
            "'{}' is not a traceparent: 00, then 32, 16 and 2 lower-case hexadecimal digits, joined by '-'",
            printable(parent))));
    }
    if (!state.empty() && (parent.empty() || !is_header_text(state))) {
        return fail(Error::invalid_input(fmt::format(
            "a tracestate needs a traceparent, and is at most {} ASCII characters", longest_trace_text)));
    }
    if (!correlation_id.empty() && !is_correlation_id(correlation_id)) {
        return fail(Error::invalid_input(
            fmt::format("a correlation id is UTF-8 text of at most {} bytes", longest_correlation_id)));
    }
    return {};
}

TraceScope::TraceScope(const Trace& trace, Subject subject)
    : trace_(trace), subject_(subject), outer_(std::exchange(innermost_scope, this)) {}

TraceScope::~TraceScope() {
    innermost_scope = outer_;
}

const Trace& current_trace() {
    static const Trace none;
    return innermost_scope != nullptr ? innermost_scope->trace_ : none;
}

TraceScope::Subject current_subject() {
    return innermost_scope != nullptr ? innermost_scope->subject_ : TraceScope::Subject{};
}

}  // namespace holdfast
