#include <unistd.h>

#include <fmt/chrono.h>

#include <holdfast/ops/monitor.hpp>

#include "core/file.hpp"
#include "core/text.hpp"
#include "ops/stored_json.hpp"

namespace holdfast::ops {

LogSink json_log_sink() {
    return [](const LogRecord& record) {
        const auto now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
        boost::json::object line{
            {"time", fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(std::chrono::system_clock::to_time_t(now)),
                                 now.time_since_epoch().count() % 1000)},
            {"level", to_string(record.level)},
            {"message", to_utf8(record.message)}};
        for (const LogField& field : record.fields) {
            line.emplace(field.name, to_utf8(field.value));
        }
        // There is nowhere left to report that this failed.
        std::ignore = write_all(STDERR_FILENO, serialize(line) + "\n");
    };
}

}  // namespace holdfast::ops
