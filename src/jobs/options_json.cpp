#include "jobs/options_json.hpp"

#include <algorithm>
#include <array>

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <holdfast/core/units.hpp>
#include <holdfast/jobs/limits.hpp>

#include "jobs/option_reader.hpp"

namespace holdfast::detail {
namespace {

namespace json = boost::json;

/// Builds an object from the members that differ from their default.
class OptionWriter {
public:
    explicit OptionWriter(json::storage_ptr memory) : object_(std::move(memory)) {}

    template <class T>
    OptionWriter& put(std::string_view key, const T& value, const T& usual = {}) {
        if (value != usual) {
            object_[key] = value;
        }
        return *this;
    }
    OptionWriter& put(std::string_view key, Duration value, Duration usual = {}) {
        return put(key, value.count(), usual.count());
    }
    json::value& operator[](std::string_view key) { return object_[key]; }
    OptionWriter nested() const { return OptionWriter(object_.storage()); }
    json::object take() { return std::move(object_); }

private:
    json::object object_;
};

void write_retention(OptionWriter& out, std::string_view key, const std::optional<Retention>& keep) {
    if (!keep) {
        return;
    }
    if (!keep->age && keep->count.value_or(0) == 0) {
        out[key] = keep->count.has_value();
        return;
    }
    json::object& rule = out[key].emplace_object();
    if (keep->count) {
        rule["count"] = *keep->count;
    }
    if (keep->age) {
        rule["age"] = std::chrono::ceil<std::chrono::seconds>(*keep->age).count();
    }
}

std::optional<Retention> read_retention(const OptionReader& in) {
    if (in.is_bool()) {
        return in.flag() ? Retention{.count = 0} : Retention{};
    }
    if (!in.is_number() && !in.is_object()) {
        return std::nullopt;
    }
    const OptionReader count = in.is_number() ? in : in["count"];
    // BullMQ writes a negative count for "no limit".
    return Retention{
        .count = count.is_number() && !count.is_negative() ? std::optional(count.count()) : std::nullopt,
        .age = in["age"].duration(1000)};
}

Backoff read_backoff(const OptionReader& in) {
    return {.kind = in["type"].text() == "exponential" ? Backoff::Kind::exponential : Backoff::Kind::fixed,
            .delay = (in.is_number() ? in : in["delay"]).duration().value_or(Duration{}),
            .jitter = in["jitter"].number(1),
            .cap = in["cap"].duration().value_or(Backoff{}.cap)};
}

void read_deduplication(OptionReader rule, JobOptions& options) {
    if (rule.is_object()) {
        options.deduplication = {.id = rule["id"].text(),
                                 .ttl = rule["ttl"].duration(),
                                 .extend = rule["extend"].flag(),
                                 .replace = rule["replace"].flag(),
                                 .keep_last_if_active = rule["keepLastIfActive"].flag()};
    }
}

void read_partition(OptionReader partition, JobOptions& options) {
    if (partition.is_object()) {
        options.partition = {.space = partition["namespace"].text(), .key = partition["key"].text()};
    }
}

/// A job has few of these, so its members are looked up here, and not the other way round.
using KnownOption = std::pair<std::string_view, void (*)(OptionReader, JobOptions&)>;
constexpr auto option_readers = std::to_array<KnownOption>({
    {"jobId", [](OptionReader in, JobOptions& out) { out.id = in.text(); }},
    {"tenant", [](OptionReader in, JobOptions& out) { out.tenant = in.text(); }},
    {"attempts", [](OptionReader in, JobOptions& out) { out.attempts = std::max(in.count(), 1U); }},
    {"backoff", [](OptionReader in, JobOptions& out) { out.backoff = read_backoff(in); }},
    {"delay", [](OptionReader in, JobOptions& out) { out.delay = in.duration().value_or(Duration{}); }},
    {"priority", [](OptionReader in, JobOptions& out) { out.priority = in.count(limits::priority); }},
    {"lifo", [](OptionReader in, JobOptions& out) { out.lifo = in.flag(); }},
    {"timeout", [](OptionReader in, JobOptions& out) { out.timeout = in.duration().value_or(Duration{}); }},
    {"idempotent", [](OptionReader in, JobOptions& out) { out.idempotent = in.flag(); }},
    {"kl", [](OptionReader in, JobOptions& out) { out.keep_logs = in.count(); }},
    {"traceparent", [](OptionReader in, JobOptions& out) { out.trace.parent = in.text(); }},
    {"tracestate", [](OptionReader in, JobOptions& out) { out.trace.state = in.text(); }},
    {"correlationId", [](OptionReader in, JobOptions& out) { out.trace.correlation_id = in.text(); }},
    {"removeOnComplete", [](OptionReader in, JobOptions& out) { out.keep_completed = read_retention(in); }},
    {"removeOnFail", [](OptionReader in, JobOptions& out) { out.keep_failed = read_retention(in); }},
    {"de", read_deduplication},
    {"partition", read_partition},
});

using Scratch = std::array<unsigned char, 2048>;

}  // namespace

std::string_view failure_flag(OnFailure choice) {
    constexpr auto flags = std::to_array<std::string_view>({"", "fpof", "cpof", "idof", "rdof"});
    return flags.at(static_cast<std::size_t>(choice));
}

std::string encode_options(const JobOptions& options) {
    static const JobOptions usual;
    if (options == usual) {
        return "{}";
    }
    Scratch scratch;
    json::monotonic_resource memory(scratch.data(), scratch.size());
    OptionWriter out(&memory);
    out.put("jobId", options.id).put("tenant", options.tenant).put("delay", options.delay);
    out.put("priority", options.priority)
        .put("lifo", options.lifo)
        .put("attempts", options.attempts, usual.attempts);
    out.put("timeout", options.timeout).put("idempotent", options.idempotent).put("kl", options.keep_logs);
    out.put(failure_flag(options.on_failure), options.on_failure != usual.on_failure);
    if (const Backoff& backoff = options.backoff; backoff != usual.backoff) {
        OptionWriter rule = out.nested();
        rule["type"] = backoff.kind == Backoff::Kind::fixed ? "fixed" : "exponential";
        rule["delay"] = backoff.delay.count();
        out["backoff"] = rule.put("jitter", backoff.jitter).put("cap", backoff.cap, usual.backoff.cap).take();
    }
    if (const auto& rule = options.deduplication) {
        out["de"] = out.nested()
                        .put("id", rule->id)
                        .put("ttl", rule->ttl.value_or(Duration{}))
                        .put("extend", rule->extend)
                        .put("replace", rule->replace)
                        .put("keepLastIfActive", rule->keep_last_if_active)
                        .take();
    }
    if (const auto& partition = options.partition) {
        out["partition"] = out.nested().put("namespace", partition->space).put("key", partition->key).take();
    }
    out.put("traceparent", options.trace.parent)
        .put("tracestate", options.trace.state)
        .put("correlationId", options.trace.correlation_id);
    write_retention(out, "removeOnComplete", options.keep_completed);
    write_retention(out, "removeOnFail", options.keep_failed);
    return json::serialize(out.take());
}

std::string with_flow_mark(std::string_view options, std::string_view mark) {
    json::value marked = json::parse(options);
    marked.as_object()["flow"] = mark;
    return json::serialize(marked);
}

std::string flow_mark(std::string_view options) {
    json::error_code error;
    const json::value value = json::parse(options, error);
    return OptionReader(&value)["flow"].text();
}

Result<JobOptions> decode_options(std::string_view json) {
    JobOptions options;
    if (json == "{}") {
        return options;
    }
    Scratch scratch;
    json::monotonic_resource memory(scratch.data(), scratch.size());
    json::error_code error;
    const json::value value = json::parse(json, error, &memory);
    if (!value.is_object()) {
        return fail(Error::permanent("the job's options are not a JSON object"));
    }
    for (const auto& member : value.get_object()) {
        const std::string_view key = member.key();
        const auto* option = std::ranges::find(option_readers, key, &KnownOption::first);
        if (option != option_readers.end()) {
            option->second(OptionReader(&member.value()), options);
        }
        for (const OnFailure choice :
             {OnFailure::fail_parent, OnFailure::continue_parent, OnFailure::ignore, OnFailure::drop}) {
            if (key == failure_flag(choice) && OptionReader(&member.value()).flag()) {
                options.on_failure = std::max(options.on_failure, choice);
            }
        }
    }
    if (Trace& trace = options.trace; trace != Trace{}) {
        trace = Trace::received(trace.parent, trace.state, trace.correlation_id);
    }
    return options;
}

}  // namespace holdfast::detail
