#include "kafka/envelope.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <holdfast/core/units.hpp>

#include "core/stored_time.hpp"
#include "core/text.hpp"

namespace holdfast::kafka {
namespace {

constexpr std::string_view failure_prefix = "holdfast-failure-";

void drop_failure_headers(Message& message) {
    std::erase_if(message.headers,
                  [](const Header& header) { return header.name.starts_with(failure_prefix); });
}

}  // namespace

std::string_view Message::header(std::string_view name) const {
    std::string_view last;
    for (const Header& candidate : headers) {
        if (candidate.name == name) {
            last = candidate.value ? std::string_view(*candidate.value) : std::string_view();
        }
    }
    return last;
}

Result<> validate_topic(std::string_view name) {
    constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    if (name.empty() || name.size() > 249 || name.find_first_not_of(allowed) != std::string_view::npos) {
        return fail(
            Error::invalid_input(fmt::format("'{}' cannot name a Kafka topic, which takes 1 to 249 letters, "
                                             "digits, dots, dashes and underscores",
                                             printable(name))));
    }
    return {};
}

std::string Route::retry(Duration delay) const {
    return fmt::format("{}.{}.retry.{}", topic, group, format_duration(delay));
}

Message wrap(const DeadLetter& failure, std::string destination) {
    const Record& record = failure.record;
    Message message{
        .topic = std::move(destination), .key = record.key, .value = record.value, .headers = record.headers};
    drop_failure_headers(message);
    const auto add = [&](std::string_view name, const auto& value) {
        message.headers.push_back({fmt::format("{}{}", failure_prefix, name), fmt::format("{}", value)});
    };
    add("topic", record.topic);
    add("partition", record.position.partition);
    add("offset", record.position.offset);
    add("timestamp", record.time.time_since_epoch().count());
    add("attempts", record.attempt);
    add("time", failure.failed_at.time_since_epoch().count());
    add("kind", failure.kind.substr(0, 32));
    add("error", to_utf8(std::string_view(failure.error).substr(0, max_error_bytes)));
    return message;
}

DeadLetter unwrap(Record record, const std::string& topic) {
    const auto text = [&](std::string_view name) {
        return record.header(fmt::format("{}{}", failure_prefix, name));
    };
    const auto number = [&]<class Number>(std::string_view name, Number otherwise) {
        return parse_number<Number>(text(name)).value_or(otherwise);
    };
    const auto time = [&](std::string_view name) {
        return stored_time(Duration{number(name, record.time.time_since_epoch().count())});
    };
    DeadLetter letter{
        .kind = std::string(text("kind")), .error = std::string(text("error")), .failed_at = time("time")};
    record.topic = topic;
    record.position = {.partition = number("partition", record.position.partition),
                       .offset = number("offset", record.position.offset)};
    record.time = time("timestamp");
    record.attempt = number("attempts", std::uint16_t{0});
    drop_failure_headers(record);
    letter.record = std::move(record);
    return letter;
}

}  // namespace holdfast::kafka
