#pragma once

#include <string>
#include <string_view>

#include <holdfast/core/result.hpp>

namespace holdfast {

/// What ties work to the request that caused it. Holdfast records no spans, so it passes these on unchanged.
struct Trace {
    /// W3C's `traceparent` and `tracestate`.
    std::string parent{};
    std::string state{};
    std::string correlation_id{};

    /// What is valid of texts that came from outside. The standard says to drop the rest.
    [[nodiscard]] static Trace received(std::string_view parent, std::string_view state,
                                        std::string_view correlation_id);

    [[nodiscard]] bool empty() const { return parent.empty() && state.empty() && correlation_id.empty(); }
    /// The 32 digits in `parent` that name the whole trace, or nothing.
    [[nodiscard]] std::string_view id() const;
    [[nodiscard]] Result<> validate() const;

    bool operator==(const Trace&) const = default;
};

/// Says what this thread is working for, until it ends. Log records then name it, and jobs that are added and
/// HTTP requests that are sent carry its trace, unless they have their own.
///
/// A plain handler and an HTTP handler each run in one. A coroutine must not hold one across a suspension.
class TraceScope {
public:
    struct Subject {
        std::string_view queue;
        std::string_view job;
        std::string_view tenant;
    };

    /// The trace and the texts must outlive it.
    explicit TraceScope(const Trace& trace, Subject subject = {});
    explicit TraceScope(Trace&& trace, Subject subject = {}) = delete;
    TraceScope(const TraceScope&) = delete;
    TraceScope& operator=(const TraceScope&) = delete;
    ~TraceScope();

private:
    friend const Trace& current_trace();
    friend Subject current_subject();

    const Trace& trace_;
    Subject subject_;
    const TraceScope* outer_;
};

/// Those of this thread's innermost scope; empty outside of any.
[[nodiscard]] const Trace& current_trace();
[[nodiscard]] TraceScope::Subject current_subject();

}  // namespace holdfast
