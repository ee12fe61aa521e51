#include "cli/json_output.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cli/terminal.hpp"
#include "command/bytes_json.hpp"

namespace holdfast::cli {

JsonLine& JsonLine::member(std::string_view key, std::string_view json) {
    members_.append(members_.empty() ? "" : ",").append(command::bytes_to_json(key)).append(":").append(json);
    return *this;
}

JsonLine& JsonLine::text(std::string_view key, std::optional<std::string_view> value) {
    return member(key, value ? command::bytes_to_json(*value) : "null");
}

JsonLine& JsonLine::json(std::string_view key, std::optional<std::string_view> json) {
    std::string line = json ? command::json_or_bytes(*json) : "null";
    // In JSON a line break can only be white space.
    std::ranges::replace_if(line, [](char byte) { return byte == '\n' || byte == '\r'; }, ' ');
    return member(key, line);
}

JsonLine& JsonLine::number(std::string_view key, std::uint64_t value) {
    return member(key, std::to_string(value));
}

JsonLine& JsonLine::flag(std::string_view key, bool value) {
    return member(key, value ? "true" : "false");
}

JsonLine& JsonLine::time(std::string_view key, std::optional<WallTime> value) {
    return member(key, value ? std::to_string(value->time_since_epoch().count()) : "null");
}

JsonLine& JsonLine::list(std::string_view key, const std::vector<std::string>& items) {
    return member(key, fmt::format("[{}]", fmt::join(items, ",")));
}

JsonLine job_json(const JobRecord& job) {
    JsonLine line;
    line.text("id", job.id).text("name", job.name).text("state", to_string(job.state));
    line.json("data", job.data).json("result", job.result).text("error", job.error);
    line.number("attempts_made", job.attempts_made).text("checkpoint", job.checkpoint);
    line.json("progress", job.progress).json("opts", job.options).number("crashes", job.crashes);
    line.time("created_at", job.created_at).time("due_at", job.due_at);
    line.time("started_at", job.started_at).time("finished_at", job.finished_at);
    line.json("parent", job.parent
                            ? JsonLine().text("queue", job.parent->queue).text("id", job.parent->id).str()
                            : "null");
    return line;
}

Result<> print_count(std::string_view done, std::uint64_t jobs, bool json) {
    return print_line(json ? JsonLine().number(done, jobs).str()
                           : fmt::format("{} {} job{}", done, jobs, jobs == 1 ? "" : "s"));
}

}  // namespace holdfast::cli
