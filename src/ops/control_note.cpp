#include "ops/control_note.hpp"

#include "ops/stored_json.hpp"

namespace holdfast::ops {

std::string encode_controls(const ControlState& state) {
    boost::json::array breakers;
    for (const auto& [name, held] : state.policies.breakers) {
        breakers.push_back(
            {{"dependency", name.dependency}, {"tenant", name.tenant}, {"state", to_string(held)}});
    }
    boost::json::array rates;
    for (const auto& [dependency, rate] : state.policies.rates) {
        rates.push_back({{"dependency", dependency}, {"max", rate.max}, {"window_ms", rate.window.count()}});
    }
    boost::json::array concurrency;
    for (const auto& [group, most] : state.concurrency) {
        concurrency.push_back(
            {{group.kind == WorkerGroup::Kind::queue ? "queue" : "process", group.name}, {"max", most}});
    }
    boost::json::array changes;
    for (const ControlChange& change : state.changes) {
        changes.push_back({{"time", change.time.time_since_epoch().count()},
                           {"actor", change.actor},
                           {"text", change.text}});
    }
    return serialize(boost::json::object{
        {"breakers", breakers}, {"rates", rates}, {"concurrency", concurrency}, {"changes", changes}});
}

Result<ControlState> decode_controls(const std::optional<std::string>& note) {
    if (!note) {
        return ControlState{};
    }
    return read_stored("the live controls", *note, [](const boost::json::value& stored) {
        ControlState state;
        for (const auto& item : stored.at("breakers").as_array()) {
            state.policies.breakers[{text_at(item, "dependency"), text_at(item, "tenant")}] =
                breaker_state_at(item);
        }
        for (const auto& item : stored.at("rates").as_array()) {
            state.policies.rates[text_at(item, "dependency")] = {
                number_at<std::uint32_t>(item, "max"), Duration{number_at<std::int64_t>(item, "window_ms")}};
        }
        for (const auto& item : stored.at("concurrency").as_array()) {
            const bool of_queue = item.as_object().contains("queue");
            state.concurrency[{of_queue ? WorkerGroup::Kind::queue : WorkerGroup::Kind::process,
                               text_at(item, of_queue ? "queue" : "process")}] = number_at(item, "max");
        }
        for (const auto& item : stored.at("changes").as_array()) {
            state.changes.push_back({time_at(item, "time"), text_at(item, "actor"), text_at(item, "text")});
        }
        return state;
    });
}

}  // namespace holdfast::ops
