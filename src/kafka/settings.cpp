#include "kafka/settings.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "core/range.hpp"
#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::kafka {
namespace {

/// librdkafka knows some settings by two names, of which whichever is set last would win.
std::string usual_name(const std::string& name) {
    static const Properties aliases{{"metadata.broker.list", "bootstrap.servers"},
                                    {"request.required.acks", "acks"},
                                    {"queue.buffering.max.ms", "linger.ms"},
                                    {"delivery.timeout.ms", "message.timeout.ms"}};
    const auto found = aliases.find(name);
    return found == aliases.end() ? name : found->second;
}

Result<Properties> layered(const Cluster& cluster, Properties settings, const Properties& required) {
    HOLDFAST_TRY(validate_range("the Kafka timeout", cluster.timeout, Duration{100}, std::chrono::hours{24}));
    settings.insert({{"client.id", "holdfast"},
                     {"socket.nagle.disable", "true"},
                     {"socket.keepalive.enable", "true"},
                     // A topic that was missing or forbidden stays so until the next refresh.
                     {"topic.metadata.refresh.interval.ms", "15000"},
                     {"reconnect.backoff.max.ms", "2000"}});
    for (const auto& [name, value] : cluster.properties) {
        settings[usual_name(name)] = name.ends_with("acks") && value == "-1" ? "all" : value;
    }
    for (const auto& [name, value] : required) {
        if (settings.try_emplace(name, value).first->second != value) {
            return fail(Error::invalid_input(fmt::format(
                "the Kafka property {} must be {}, or messages could be lost or reordered", name, value)));
        }
    }
    std::string& brokers = settings["bootstrap.servers"];
    brokers = cluster.brokers.empty() ? brokers : cluster.brokers;
    if (trim(brokers).empty()) {
        return fail(
            Error::invalid_input("no Kafka broker is named: give HOST:PORT, or set bootstrap.servers"));
    }
    if (brokers.find('@') != std::string::npos) {
        return fail(
            Error::invalid_input("a Kafka login goes in the properties sasl.username and sasl.password"));
    }
    return settings;
}

}  // namespace

Result<Properties> producer_settings(const Cluster& cluster) {
    Properties settings = HOLDFAST_TRY(
        layered(cluster,
                {{"partitioner", "murmur2_random"},
                 {"linger.ms", "1"},
                 // The topic's own limit decides, so that whatever was consumed can be handed off.
                 {"message.max.bytes", "67108864"},
                 {"queue.buffering.max.kbytes", "262144"}},
                {{"acks", "all"}, {"enable.idempotence", "true"}, {"delivery.report.only.error", "false"}}));
    settings["message.timeout.ms"] = std::to_string(cluster.timeout.count());
    // A missing topic should be reported as that, before the message times out.
    settings.try_emplace("topic.metadata.propagation.max.ms", std::to_string(cluster.timeout.count() / 3));
    return settings;
}

Result<Properties> consumer_settings(const Cluster& cluster, const std::string& group) {
    Properties settings = HOLDFAST_TRY(layered(
        cluster,
        {{"auto.offset.reset", "earliest"}, {"session.timeout.ms", "10000"}, {"fetch.wait.max.ms", "100"}},
        {{"enable.auto.commit", "false"}}));
    settings["group.id"] = group;
    return settings;
}

Secrets::Secrets(const Properties& properties) {
    constexpr auto marks = std::to_array<std::string_view>({"passw", "secret", "key.pem", ".config"});
    for (const auto& [name, value] : properties) {
        const auto marked = [&](std::string_view mark) { return name.find(mark) != std::string::npos; };
        if (!value.empty() && std::ranges::any_of(marks, marked)) {
            values_.push_back(value);
        }
    }
    // One secret may contain another.
    std::ranges::sort(values_, std::greater{}, [](const std::string& value) { return value.size(); });
}

std::string Secrets::hide(std::string text) const {
    constexpr std::string_view mask = "[hidden]";
    for (const std::string& value : values_) {
        for (std::size_t at = 0; (at = text.find(value, at)) != std::string::npos; at += mask.size()) {
            text.replace(at, value.size(), mask);
        }
    }
    return text;
}

}  // namespace holdfast::kafka
