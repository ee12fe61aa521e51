#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <holdfast/core/log.hpp>
#include <holdfast/core/trace.hpp>

#include "core/mutex.hpp"
#include "core/text.hpp"

namespace holdfast {
namespace {

spdlog::level::level_enum to_spdlog(LogLevel level) {
    switch (level) {
        case LogLevel::debug:
            return spdlog::level::debug;
        case LogLevel::info:
            return spdlog::level::info;
        case LogLevel::warning:
            return spdlog::level::warn;
        default:
            return spdlog::level::err;
    }
}

LogSink standard_error_sink() {
    auto logger =
        std::make_shared<spdlog::logger>("holdfast", std::make_shared<spdlog::sinks::stderr_sink_st>());
    logger->set_level(spdlog::level::debug);
    logger->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %n %l: %v", spdlog::pattern_time_type::utc);
    return [logger](const LogRecord& record) {
        constexpr std::size_t longest = 1000;
        std::string line = printable(record.message, longest);
        for (const LogField& field : record.fields) {
            const char* quote = field.value.find(' ') == std::string_view::npos ? "" : "\"";
            line += fmt::format(" {0}={2}{1}{2}", field.name, printable(field.value, longest), quote);
        }
        logger->log(to_spdlog(record.level), spdlog::string_view_t(line));
    };
}

/// `given`, and then whatever they leave out of what the thread is working for.
std::vector<LogField> with_context(std::initializer_list<LogField> given) {
    std::vector<LogField> fields = given;
    const auto [queue, job, tenant] = current_subject();
    const Trace& trace = current_trace();
    for (const LogField known : {LogField{"queue", queue},
                                 {"job", job},
                                 {"tenant", tenant},
                                 {"correlation_id", trace.correlation_id},
                                 {"trace_id", trace.id()}}) {
        const auto field = std::ranges::find(fields, known.name, &LogField::name);
        if (field == fields.end() && !known.value.empty()) {
            fields.push_back(known);
        } else if (field != fields.end() && field->value.empty()) {
            *field = known;
        }
    }
    return fields;
}

struct Destination {
    Mutex mutex;
    LogSink sink HOLDFAST_GUARDED_BY(mutex);
};

Destination& destination() {
    // Never destroyed, as threads may still log while the process exits.
    static auto* const instance = new Destination;
    return *instance;
}

constinit std::atomic<LogLevel> lowest_level = LogLevel::warning;

}  // namespace

std::string_view to_string(LogLevel level) {
    return std::to_array({"debug", "info", "warning", "error", "off"}).at(static_cast<std::size_t>(level));
}

void set_log_sink(LogSink sink) {
    Destination& to = destination();
    const Lock lock(to.mutex);
    to.sink = std::move(sink);
}

void set_log_level(LogLevel level) {
    lowest_level = level;
}

bool log_enabled(LogLevel level) {
    return level >= lowest_level.load(std::memory_order_relaxed);
}

void log(LogLevel level, std::string_view message, std::initializer_list<LogField> fields) {
    if (!log_enabled(level)) {
        return;
    }
    const std::vector<LogField> all = with_context(fields);
    Destination& to = destination();
    const Lock lock(to.mutex);
    if (!to.sink) {
        to.sink = standard_error_sink();
    }
    to.sink({.level = level, .message = message, .fields = all});
}

}  // namespace holdfast
