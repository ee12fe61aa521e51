#include "store/redis/schedules.hpp"

#include <map>

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "jobs/options_json.hpp"

namespace holdfast::detail::redis {
namespace {

/// The rule under BullMQ's names, which are the same in the schedule's hash and in each turn's `repeat`
/// option.
boost::json::object rule_members(const Schedule& schedule) {
    const ScheduleRule& rule = schedule.rule;
    boost::json::object members;
    if (rule.cron.empty()) {
        // After a missed turn, BullMQ finds its way back to the grid by the offset.
        members = {{"every", rule.every.count()},
                   {"offset", (schedule.next_due.time_since_epoch() % rule.every).count()}};
    } else {
        members = {{"pattern", rule.cron}, {"tz", rule.time_zone}};
    }
    for (const auto& [name, date] : {std::pair{"startDate", rule.start}, {"endDate", rule.end}}) {
        if (date) {
            members[name] = date->time_since_epoch().count();
        }
    }
    if (rule.limit > 0) {
        members["limit"] = rule.limit;
    }
    return members;
}

}  // namespace

Schedule read_schedule(std::string id, std::int64_t due, const Value& hash) {
    return {.id = std::move(id),
            .rule = {.every = Duration{hash.field("every").number()},
                     .cron = std::string(hash.field("pattern").text()),
                     .time_zone = hash.field("tz").optional_text().value_or("UTC"),
                     .start = hash.field("startDate").optional_time(),
                     .end = hash.field("endDate").optional_time(),
                     .limit = hash.field("limit").count<std::uint64_t>()},
            .job = {.name = std::string(hash.field("name").text()),
                    .data = hash.field("data").optional_text().value_or("{}"),
                    .opts = decode_options(hash.field("opts").text()).value_or(JobOptions{})},
            .next_due = WallTime{Duration{due}},
            .turns = hash.field("ic").count<std::uint64_t>()};
}

std::vector<Schedule> read_schedules(Keyspace& keyspace, const std::string& queue,
                                     const std::optional<std::string>& id) {
    const std::string index = keyspace.queue_keys(queue) + "repeat";
    std::map<std::string, std::int64_t> dues;
    if (!id) {
        keyspace.scan_pairs("ZSCAN", index, [&](std::string_view name, const Value& due) {
            dues[std::string(name)] = due.number();
        });
    } else if (const Reply due = keyspace.run_on_key({"ZSCORE", index, *id}); !due.is_nil()) {
        dues[*id] = due.number();
    }
    std::vector<Schedule> schedules;
    for (const auto& [name, due] : dues) {
        Schedule schedule =
            read_schedule(name, due, keyspace.run_on_key({"HGETALL", fmt::format("{}:{}", index, name)}));
        // BullMQ 5's older repeatable jobs are listed here too, with no count of turns.
        if (schedule.turns > 0 && (schedule.rule.every > Duration{} || !schedule.rule.cron.empty())) {
            schedules.push_back(std::move(schedule));
        }
    }
    return schedules;
}

bool write_schedule(Keyspace& keyspace, const std::string& queue, const ScheduleWrite& write) {
    const Schedule& schedule = write.schedule;
    QueueCall call(keyspace, "write_schedule", Effect::changes, queue);
    call.request["id"] = schedule.id;
    call.request["withdraw"] = write.withdraw_turn;
    if (write.read_due) {
        call.request["read_due"] = std::to_string(write.read_due->time_since_epoch().count());
    }
    if (write.turn) {
        boost::json::object rule = rule_members(schedule);
        // A turn that only follows another leaves the template as whoever made it wrote it.
        if (write.withdraw_turn) {
            boost::json::array& fields = call.request["fields"].emplace_array();
            fields = {"name", schedule.job.name,
                      "data", schedule.job.data,
                      "opts", encode_options(schedule.job.opts)};
            for (const auto& [name, value] : rule) {
                fields.insert(fields.end(), {name, value});
            }
        }
        const auto due = schedule.next_due.time_since_epoch().count();
        const std::string& id = write.turn->spec.opts.id;
        rule["count"] = schedule.turns;
        const boost::json::object options{
            {"jobId", id}, {"repeat", rule}, {"repeatJobKey", schedule.id}, {"prevMillis", due}};
        call.request["turn"] = {
            {"id", id}, {"due", due}, {"count", schedule.turns}, {"opts", boost::json::serialize(options)}};
    }
    return keyspace.link.run_once(call, call.queue_keys).number() == 1;
}

}  // namespace holdfast::detail::redis
