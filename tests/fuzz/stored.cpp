// What comes out of a store, where BullMQ or any other program may have written it.

#include <fmt/core.h>
#include <hiredis/hiredis.h>

#include <holdfast/core/units.hpp>
#include <holdfast/jobs/limits.hpp>

#include "core/catching.hpp"
#include "core/text.hpp"
#include "fuzz/target.hpp"
#include "jobs/json_text.hpp"
#include "jobs/options_json.hpp"
#include "jobs/pace.hpp"
#include "jobs/record_json.hpp"
#include "jobs/tenant_json.hpp"
#include "jobs/turns.hpp"
#include "ops/control_note.hpp"
#include "ops/process_note.hpp"
#include "store/redis/events.hpp"
#include "store/redis/reads.hpp"
#include "store/redis/schedules.hpp"
#include "store/redis/session.hpp"
#include "store/redis/tenants.hpp"
#include "transfer/records.hpp"

namespace holdfast::fuzzing {
namespace {

namespace redis = detail::redis;

/// A list, from items between bars: `(` and `)` enclose a list, `~` is nil, and any other is a text. Mutating
/// RESP itself would mostly break its lengths, which hiredis reads.
redis::Reply redis_reply_of(std::string_view text) {
    struct List {
        std::size_t size = 0;
        std::string items{};

        void add(std::string_view item) {
            ++size;
            items += item;
        }
        [[nodiscard]] std::string bytes() const { return fmt::format("*{}\r\n{}", size, items); }
    };
    std::vector<List> open(1);
    for (const std::string_view item : split(text, '|')) {
        if (item == "(" && open.size() < 5) {
            open.emplace_back();
        } else if (item == ")" && open.size() > 1) {
            const std::string list = open.back().bytes();
            open.pop_back();
            open.back().add(list);
        } else {
            open.back().add(item == "~" ? "$-1\r\n" : fmt::format("${}\r\n{}\r\n", item.size(), item));
        }
    }
    const std::unique_ptr<redisReader, decltype(&redisReaderFree)> reader(redisReaderCreate(),
                                                                          redisReaderFree);
    const std::string bytes = open.front().bytes();
    void* reply = nullptr;
    redisReaderFeed(reader.get(), bytes.data(), bytes.size());
    require(redisReaderGetReply(reader.get(), &reply) == REDIS_OK);
    return redis::Reply(static_cast<redisReply*>(reply));
}

void require_json_line(const detail::JsonLine& line) {
    // A value may be as deep as the limit itself.
    const std::string text = line.str();
    const auto valid = detail::validate_json("it", text, text.size());
    require(valid || valid.error().message.find("deeper") != std::string::npos);
    require(text.find('\n') == std::string::npos);
}

void fuzz_redis_job(std::string_view text) {
    // It connects only when it is asked something.
    static const redis::Keyspace keyspace({}, {});
    const redis::Reply reply = redis_reply_of(text);
    accepted(catching([&] { require_json_line(detail::job_json(redis::read_record(keyspace, reply))); }));
    accepted(catching([&] { return redis::read_event(reply); }));
    std::vector<detail::Claim> claims;
    accepted(catching([&] { redis::read_claims(reply, {}, claims); }));
}

void fuzz_redis_schedule(std::string_view text) {
    const redis::Reply hash = redis_reply_of(text);
    auto schedule = catching([&] { return redis::read_schedule("s", hash.field("due").number(), hash); });
    if (!accepted(schedule) || (schedule->rule.every <= Duration{} && schedule->rule.cron.empty())) {
        return;
    }
    require_json_line(detail::schedule_json(*schedule));
    // A zone's name leads to a file.
    schedule->rule.time_zone = "Europe/Oslo";
    if (const auto due = detail::next_turn(schedule->rule, schedule->next_due, some_time);
        accepted(due) && *due) {
        require(**due > some_time && **due > schedule->next_due);
    }
}

void fuzz_options(std::string_view text) {
    std::ignore = detail::flow_mark(text);
    auto options = detail::decode_options(text);
    if (!accepted(options)) {
        return;
    }
    require(accepted(options->backoff.validate()) && accepted(options->trace.validate()));
    require(options->attempts > 0 && options->priority <= limits::priority &&
            options->timeout <= max_duration);
    // Boost.JSON may read the last digit of a fraction otherwise.
    options->backoff.jitter = 0;
    const std::string written = detail::encode_options(*options);
    require(detail::encode_options(detail::decode_options(written).value()) == written);
}

void fuzz_tenant_pace(std::string_view text) {
    const auto report = catching([&] { return redis::read_pace_report(redis_reply_of(text)); });
    if (accepted(report)) {
        require(accepted(detail::decode_tier(report->tier).validate()));
        const TenantSettings settings = detail::decode_settings(report->settings);
        require(detail::decode_settings(detail::encode_settings(settings)) == settings);
        std::ignore = detail::review_pace(*report);
    }
}

void fuzz_notes(std::string_view text) {
    if (const auto controls = ops::decode_controls(std::string(text))) {
        const std::string written = ops::encode_controls(*controls);
        require(ops::encode_controls(ops::decode_controls(written).value()) == written);
    }
    if (const auto process = ops::live_process(text, some_time)) {
        require(ops::live_process(to_json(*process), some_time).has_value());
    }
}

template <class... Records>
void fuzz_records(std::string_view text) {
    const auto round_trip = [&]<class Record>(const Result<Record>& record) {
        if (record) {
            const std::string written = transfer::encode(*record);
            require(transfer::encode(transfer::decode<Record>(written).value()) == written);
        }
    };
    (round_trip(transfer::decode<Records>(text)), ...);
}

}  // namespace

std::vector<Target> stored_targets() {
    using namespace transfer;
    return {
        {"redis-job",
         fuzz_redis_job,
         {R"(7|delayed|7372800000000000|1 0 0 7|(|n|no|1|0|2|1800000000000|1.8e12|~|bull:p:1|{"tenant":"t"}|{}|1|c|50|))",
          R"(~|name|{"de":{}}|(|~|1|0|0|c|2|k|)|repeat:s:1|{}|8|[])",
          "event|failed|jobId|1|failedReason|no"}},
        {"redis-schedule",
         fuzz_redis_schedule,
         {"due|1800000000000|every|60000|startDate|1700000000000|endDate|4e18|ic|2|name|n|opts|{}",
          "due|4e18|every|4e18|startDate|-4e18",
          "due|1.7e12|pattern|0 2 * * *|tz|UTC|limit|5|startDate|4e18|ic|1"}},
        {"options",
         fuzz_options,
         {R"({"jobId":"a","tenant":"t","delay":5,"priority":3,"lifo":true,"attempts":2,"timeout":1e3,"kl":9,"fpof":true})",
          R"({"backoff":{"type":"exponential","delay":10,"jitter":0.5,"cap":99},"removeOnFail":{"count":-1,"age":1.5}})",
          R"({"de":{"id":"d","ttl":1,"extend":true},"partition":{"namespace":"n","key":"k"},"removeOnComplete":5})"}},
        {"tenant-pace",
         fuzz_tenant_pace,
         {R"(t|{"weight":1,"rate":100,"window":1000,"adapts":"rate","floor":1,"decrease":0.5,"hold":30000,"increase":25,)"
          R"("every":10000,"remember":true}|{"tier":"gold","rate":50,"window":1}|20|1800000000000|)"
          "1799999000000 1799999000000 1 40 30|1800000000000|1799999999000|1799999999500|3|18"}},
        {"notes",
         fuzz_notes,
         {R"({"breakers":[{"dependency":"d","tenant":"","state":"open"}],"rates":[{"dependency":"d","max":1,)"
          R"("window_ms":1000}],"concurrency":[{"queue":"q","max":2}],"changes":[{"time":1,"actor":"a","text":"t"}]})",
          R"({"id":"i","name":"n","host":"h","pid":1,"url":"","started_at":1,"seen_at":1800000000000,)"
          R"("health":"ready","reason":"","workers":[{"concurrency":1,"slots":1,"held":0,"queues":[]}],"breakers":[]})"}},
        {"transfer-records",
         fuzz_records<Task, Plan, ChunkTask, Receipt, Ledger, Registration>,
         {R"({"key":{"base64":"/w=="},"source":{"key":"k","kind":1,"size":9,"written":-5,"attributes":{"metadata":["a","b"]}}})",
          R"({"upload":{"id":"u","chunk_bytes":4},"orphans":[1],"chunk":{"index":1},"counted_small":["1"],"ended":1})"}},
    };
}

}  // namespace holdfast::fuzzing
