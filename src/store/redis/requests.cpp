#include "store/redis/requests.hpp"

#include <algorithm>

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "jobs/options_json.hpp"

namespace holdfast::detail::redis {
namespace {

namespace json = boost::json;

bool alike(const NewJob& left, const NewJob& right) {
    // A tenant's single job may be refused without its neighbours.
    const bool refusable = left.single && !left.spec.opts.tenant.empty();
    return !refusable && left.spec.opts.id.empty() && left.options == right.options &&
           left.spec.name == right.spec.name && left.queue == right.queue && left.parent == right.parent;
}

void describe_parent(const Keyspace& keyspace, json::object& spec, const NewJob& job) {
    const std::string queue_key = fmt::format("{}:{}", keyspace.prefix(), job.parent->queue);
    json::object link({{"id", job.parent->id}, {"queueKey", queue_key}}, spec.storage());
    put_if(link, failure_flag(job.spec.opts.on_failure), job.spec.opts.on_failure != OnFailure::block_parent);
    spec["parent"] = json::serialize(link);
    // The options name it too, as BullMQ's do. They are an object, and so end in a brace.
    const json::object parent({{"id", job.parent->id}, {"queue", queue_key}}, spec.storage());
    spec["opts"] =
        fmt::format(R"({}{}"parent":{}}})", std::string_view(job.options).substr(0, job.options.size() - 1),
                    job.options == "{}" ? "" : ",", json::serialize(parent));
    put_if(spec, "closes", job.closes_parent);
}

void describe_job(const Keyspace& keyspace, json::object& spec, const NewJob& job) {
    const JobOptions& options = job.spec.opts;
    spec["queue"] = keyspace.queue_keys(job.queue);
    spec["name"] = job.spec.name;
    spec["opts"] = job.options;
    put_if(spec, "id", options.id);
    put_if(spec, "delay", options.delay.count());
    put_if(spec, "priority", options.priority);
    put_if(spec, "lifo", options.lifo);
    put_if(spec, "opens", job.opens);
    if (!options.tenant.empty()) {
        spec["tenant"] = options.tenant;
        put_if(spec, "single", job.single);
    }
    if (job.parent) {
        describe_parent(keyspace, spec, job);
    }
    if (const auto& deduplication = options.deduplication) {
        json::object& rule = spec["dedup"].emplace_object();
        rule["id"] = deduplication->id;
        put_if(rule, "ttl", deduplication->ttl.value_or(Duration{}).count());
        put_if(rule, "extend", deduplication->extend);
        put_if(rule, "replace", deduplication->replace);
        put_if(rule, "keepLastIfActive", deduplication->keep_last_if_active);
    }
}

/// A settlement, apart from its text.
struct Shape {
    std::string_view kind{};
    Duration delay{};
    Retention keep{};
    bool uses_attempt = false;
    bool counted = false;

    bool operator==(const Shape&) const = default;
};

struct ShapeOf {
    using Split = std::pair<Shape, std::string_view>;

    Split operator()(const Continue& /*settlement*/) const { return {}; }
    Split operator()(const Complete& done) const {
        return {{.kind = "complete", .keep = done.keep}, done.result};
    }
    Split operator()(const Fail& failed) const {
        return {{.kind = "fail", .keep = failed.keep, .uses_attempt = failed.uses_attempt}, failed.reason};
    }
    Split operator()(const Retry& retry) const {
        return {{.kind = "retry", .delay = retry.delay}, retry.reason};
    }
    Split operator()(const Postpone& later) const {
        return {{.kind = "postpone", .delay = later.delay, .counted = later.counted}, ""};
    }
    Split operator()(const HandBack& /*settlement*/) const { return {{.kind = "hand back"}, ""}; }
    Split operator()(const AwaitChildren& /*settlement*/) const { return {{.kind = "await"}, ""}; }
};

/// Whether one group can hold both.
bool alike(const JobWrite& left, const JobWrite& right) {
    return left.lease.queue == right.lease.queue && left.lease.handle == right.lease.handle &&
           left.changes.has_value() == right.changes.has_value() && left.holdup == right.holdup &&
           std::visit(ShapeOf{}, left.settlement).first == std::visit(ShapeOf{}, right.settlement).first;
}

/// See `leases.check`.
void describe_tokens(json::object& group, const Requester& worker, std::span<const JobWrite> writes) {
    const std::uint64_t usual = writes[writes.size() / 2].lease.token;
    group["token"] = worker.token_text(usual);
    for (std::size_t index = 0; index < writes.size(); ++index) {
        if (const std::uint64_t token = writes[index].lease.token; token != usual) {
            json::array& others = ScriptCall::list(group, "others");
            others.emplace_back(index + 1);
            others.emplace_back(worker.token_text(token));
        }
    }
    const auto first =
        std::ranges::min_element(writes, {}, [](const JobWrite& write) { return write.lease.token; });
    if (first != writes.begin()) {
        group["first"] = first - writes.begin() + 1;
    }
}

void describe_group(json::object& group, const JobWrite& leader) {
    const Shape shape = std::visit(ShapeOf{}, leader.settlement).first;
    const ClaimFacts facts = ClaimFacts::of(leader.lease);
    if (const auto& holdup = leader.holdup) {
        group["holdup"] = holdup->cause == Holdup::Cause::breaker ? "breaker" : "cooldown";
        group["wait"] = holdup->wait.count();
    }
    if (std::holds_alternative<Complete>(leader.settlement)) {
        group["attempts"] = std::to_string(facts.attempts_made + 1);
        put_if(group, "linked", facts.linked);
    }
    put_if(group, "first_run", facts.first_run && leader.changes);
    put_if(group, "delay", shape.delay.count());
    put_if(group, "kind", shape.kind);
    put_if(group, "uses_attempt", shape.uses_attempt);
    put_if(group, "counted", shape.counted);
    if (shape.keep != Retention{}) {
        json::object& keep = group["keep"].emplace_object();
        put_if(keep, "count", shape.keep.count);
        if (shape.keep.age) {
            keep["age"] = shape.keep.age->count();
        }
    }
}

void describe_changes(const Keyspace& keyspace, ScriptCall& call, json::object& out, const Changes& changes) {
    put_if(out, "checkpoint", changes.checkpoint);
    put_if(out, "progress", changes.progress);
    put_if(out, "keep_logs", changes.keep_logs);
    put_if(out, "spawns", changes.spawns());
    if (const auto& cursor = changes.cursor) {
        out["cursor"] = {{"space", cursor->partition.space},
                         {"key", cursor->partition.key},
                         {"value", cursor->value},
                         {"version", cursor->read_version}};
    }
    if (changes.data) {
        out["data"] = call.lend_text(*changes.data);
    }
    for (const std::string& line : changes.logs) {
        ScriptCall::list(out, "logs").emplace_back(line);
        out["most_logs"] = limits::log_lines;
    }
    for (const std::string& piece : changes.output) {
        ScriptCall::list(out, "output").emplace_back(call.lend_text(piece));
    }
    put_jobs(keyspace, call, out, "follow_ups", changes.follow_ups);
}

}  // namespace

std::string Requester::token_text(std::uint64_t token) const {
    return fmt::format("{}:{}", client, token);
}

std::vector<std::size_t> put_jobs(const Keyspace& keyspace, ScriptCall& call, json::object& owner,
                                  std::string_view name, std::span<const NewJob> jobs) {
    std::vector<std::size_t> counts;
    for (std::size_t first = 0; first < jobs.size(); first += counts.back()) {
        json::object& spec = new_entry(owner, name);
        describe_job(keyspace, spec, jobs[first]);
        spec["at"] = call.lend_text(jobs[first].payload());
        std::size_t& count = counts.emplace_back(1);
        for (; first + count < jobs.size() && alike(jobs[first], jobs[first + count]); ++count) {
            call.lend_text(jobs[first + count].payload());
        }
        spec["count"] = count;
    }
    return counts;
}

void put_writes(const Keyspace& keyspace, ScriptCall& call, const Requester& worker,
                std::span<const JobWrite> writes) {
    while (!writes.empty()) {
        const JobWrite& leader = writes.front();
        const std::span run(writes.begin(), std::ranges::find_if_not(writes, [&](const JobWrite& write) {
                                return alike(leader, write);
                            }));
        json::object& group = new_entry(call.request, "writes");
        group["queue"] = worker.queue_keys[leader.lease.queue];
        group["count"] = run.size();
        describe_tokens(group, worker, run);
        describe_group(group, leader);
        for (const JobWrite& write : run) {
            const std::size_t at = call.add_text(write.lease.id);
            if (&write == &leader) {
                group["at"] = at;
            }
            call.lend_text(std::visit(ShapeOf{}, write.settlement).second);
        }
        for (const JobWrite& write : leader.changes ? run : run.first(0)) {
            describe_changes(keyspace, call, new_entry(group, "changes"), *write.changes);
        }
        writes = writes.subspan(run.size());
    }
}

void put_paces(ScriptCall& call, std::span<const PaceWrite> paces) {
    for (const PaceWrite& write : paces) {
        json::object& out = new_entry(call.request, "paces");
        out["tenant"] = write.tenant;
        out["read_memo"] = write.read_memo;
        put_if(out, "limit", write.pace.limit);
        put_if(out, "memo", write.pace.memo);
        if (write.pace.review_at) {
            out["review_at"] = write.pace.review_at->time_since_epoch().count();
        }
    }
}

void put_renewals(ScriptCall& call, const Requester& worker, std::span<const Lease> leases) {
    const Lease* leader = nullptr;
    json::array* ids = nullptr;
    for (const Lease& lease : leases) {
        if (leader == nullptr || lease.token != leader->token || lease.queue != leader->queue) {
            json::object& group = new_entry(call.request, "renewals");
            group["queue"] = worker.queue_keys[lease.queue];
            group["token"] = worker.token_text(lease.token);
            ids = &group["ids"].emplace_array();
            leader = &lease;
        }
        ids->emplace_back(lease.id);
    }
}

}  // namespace holdfast::detail::redis
