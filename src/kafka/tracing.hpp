#pragma once

#include <holdfast/core/trace.hpp>
#include <holdfast/kafka/message.hpp>

namespace holdfast::kafka {

[[nodiscard]] inline Trace trace_of(const Message& message) {
    return Trace::received(message.header("traceparent"), message.header("tracestate"),
                           message.header("correlation-id"));
}

/// The headers that make `message` carry `trace`. None, if it has a trace of its own.
[[nodiscard]] inline std::vector<Header> trace_headers(const Trace& trace, const Message& message) {
    if (trace.empty() || !trace_of(message).empty()) {
        return {};
    }
    std::vector<Header> headers{
        {"traceparent", trace.parent}, {"tracestate", trace.state}, {"correlation-id", trace.correlation_id}};
    std::erase_if(headers, [](const Header& header) { return header.value->empty(); });
    return headers;
}

}  // namespace holdfast::kafka
