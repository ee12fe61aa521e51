#pragma once

#include <functional>
#include <initializer_list>
#include <span>
#include <string_view>

namespace holdfast {

enum class LogLevel { debug, info, warning, error, off };

[[nodiscard]] std::string_view to_string(LogLevel level);

struct LogField {
    std::string_view name;
    std::string_view value;
};

/// Valid only during the call that receives it.
struct LogRecord {
    LogLevel level = LogLevel::info;
    std::string_view message{};
    std::span<const LogField> fields{};
};

/// Called from any thread, for one record at a time. It must not log.
using LogSink = std::function<void(const LogRecord&)>;

/// Sends Holdfast's log to `sink`. An empty one restores the default, which writes lines to stderr.
void set_log_sink(LogSink sink);
/// Drops records below `level`. The default is `warning`.
void set_log_level(LogLevel level);

/// Whether records of `level` are kept: worth asking before building costly fields.
[[nodiscard]] bool log_enabled(LogLevel level);
void log(LogLevel level, std::string_view message, std::initializer_list<LogField> fields = {});

}  // namespace holdfast
