#include "store/redis/store.hpp"

#include <algorithm>
#include <map>

#include "core/catching.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "jobs/tenant_limits.hpp"
#include "store/redis/attendance.hpp"
#include "store/redis/diagnosis.hpp"
#include "store/redis/events.hpp"
#include "store/redis/reads.hpp"
#include "store/redis/requests.hpp"
#include "store/redis/schedules.hpp"
#include "store/redis/session.hpp"
#include "store/redis/tenants.hpp"

namespace holdfast::detail::redis {
namespace {

std::vector<std::string> add_jobs(Keyspace& keyspace, std::span<const NewJob> jobs,
                                  std::optional<SteadyTime> deadline) {
    QueueCall call(keyspace, "add", Effect::grows, jobs.front().queue);
    const auto counts = put_jobs(keyspace, call, call.request, "jobs", jobs);
    if (std::ranges::any_of(jobs, [](const NewJob& job) { return !job.spec.opts.tenant.empty(); })) {
        call.request["has_tenants"] = true;
    }
    const Reply reply = keyspace.link.run_once(call, call.queue_keys, deadline);
    if (!reply.is_list() && reply.number() == 0) {
        const auto cooldown = split(reply.text(), ' ').front();
        throw BadResult(backlog_error(reply.text().substr(cooldown.size() + 1),
                                      Duration{parse_number<std::int64_t>(cooldown).value_or(0)}));
    }
    if (!reply.is_list()) {
        // Each child has an id, and so an entry of its own.
        throw BadResult(child_taken_error(jobs[std::min(reply.count<std::size_t>(), jobs.size()) - 1]));
    }
    std::vector<std::string> ids;
    ids.reserve(jobs.size());
    for (std::size_t entry = 0; entry < counts.size(); ++entry) {
        const Value added = reply[entry];
        for (std::size_t index = 0; index < counts[entry]; ++index) {
            ids.emplace_back(added.is_list() ? std::string(added[index].text())
                                             : std::to_string(added.count<std::size_t>() + index));
        }
    }
    return ids;
}

void configure_queue(Keyspace& keyspace, const std::string& queue, const QueueSettings& settings) {
    QueueCall call(keyspace, "configure", Effect::changes, queue);
    if (settings.paused) {
        call.request["paused"] = *settings.paused;
    }
    boost::json::object& limits = call.request["limits"].emplace_object();
    if (settings.concurrency) {
        limits["concurrency"] = std::to_string(*settings.concurrency);
    }
    if (const auto& rate = settings.rate) {
        limits["max"] = std::to_string(rate->max);
        limits["duration"] = std::to_string(rate->max > 0 ? rate->window.count() : 0);
    }
    while (keyspace.link.run(call).number() == 0) {
    }
}

std::vector<OperationStatus> operate_on_jobs(Keyspace& keyspace, const std::string& queue,
                                             Operation operation, std::span<const std::string> ids,
                                             std::optional<JobState> only) {
    constexpr std::size_t jobs_per_call = 200;
    std::vector<OperationStatus> statuses;
    while (statuses.size() < ids.size()) {
        QueueCall call(keyspace, "operate", Effect::changes, queue);
        call.request["operation"] =
            std::to_array({"cancel", "retry", "remove"}).at(static_cast<std::size_t>(operation));
        if (only) {
            call.request["only"] = to_string(*only);
        }
        const auto some = ids.subspan(statuses.size(), std::min(ids.size() - statuses.size(), jobs_per_call));
        std::ranges::for_each(some, [&](const std::string& id) { call.add_text(id); });
        const Reply reply = keyspace.link.run_once(call, call.queue_keys);
        for (std::size_t index = 0; index < std::clamp<std::size_t>(reply.size(), 1, some.size()); ++index) {
            statuses.push_back(static_cast<OperationStatus>(reply[index].number()));
        }
    }
    return statuses;
}

std::uint64_t remove_finished_jobs(Keyspace& keyspace, const std::string& queue, JobState state,
                                   WallTime cutoff, std::uint64_t most) {
    constexpr std::uint64_t jobs_per_call = 500;
    std::uint64_t removed = 0;
    for (std::uint64_t last = jobs_per_call; last == jobs_per_call && removed < most; removed += last) {
        QueueCall call(keyspace, "clean", Effect::changes, queue);
        call.request["state"] = to_string(state);
        call.request["cutoff"] = std::to_string(cutoff.time_since_epoch().count());
        call.request["most"] = std::min(most - removed, jobs_per_call);
        last = keyspace.link.run_once(call, call.queue_keys).count<std::uint64_t>();
    }
    return removed;
}

/// See base.lua for the format.
Cursor read_cursor(Partition partition, std::string_view stored) {
    const auto colon = stored.find(':');
    return {.partition = std::move(partition),
            .value = colon == std::string_view::npos ? std::nullopt
                                                     : std::optional<std::string>(stored.substr(colon + 1)),
            .version = parse_number<std::uint64_t>(stored.substr(0, colon)).value_or(0)};
}

class RedisStore final : public Store {
public:
    RedisStore(Settings settings, const ClientOptions& options) : keyspace_(std::move(settings), options) {}

    [[nodiscard]] Result<> check_settings() { return keyspace_.link.check_settings(); }

    Result<std::vector<std::string>> add(std::span<const NewJob> jobs,
                                         std::optional<SteadyTime> deadline) override {
        return catching([&] { return add_jobs(keyspace_, jobs, deadline); });
    }

    Result<> check_placement(const std::string& home, const std::string& queue,
                             const JobOptions& options) override {
        return catching([&] { keyspace_.check_placement(home, queue, options); });
    }

    Result<std::unique_ptr<Session>> open_session(const SessionOptions& options) override {
        return catching(
            [&]() -> std::unique_ptr<Session> { return std::make_unique<RedisSession>(keyspace_, options); });
    }

    Result<WallTime> now() override {
        return catching(
            [&] { return keyspace_.test_time().value_or(keyspace_.link.run(0, {"TIME"}).clock_reading()); });
    }

    Result<std::vector<std::string>> queues() override {
        return catching([&] { return list_queues(keyspace_); });
    }

    Result<QueueStatus> status(const std::string& queue) override {
        return catching([&] { return read_status(keyspace_, queue); });
    }

    Result<std::vector<std::optional<JobRecord>>> get(const std::string& queue,
                                                      std::span<const std::string> ids, bool brief) override {
        return catching([&] { return get_jobs(keyspace_, queue, ids, brief); });
    }

    Result<std::vector<std::optional<WallTime>>> creation_times(const std::string& queue,
                                                                std::span<const std::string> ids) override {
        return catching([&] { return read_creation_times(keyspace_, queue, ids); });
    }

    Result<std::vector<JobRecord>> list(const std::string& queue, const JobQuery& query) override {
        return catching([&] { return list_jobs(keyspace_, queue, query); });
    }

    Result<JobHistory> history(const JobRef& job) override {
        return catching([&] { return read_history(keyspace_, job); });
    }

    Result<std::optional<std::string>> output(const JobRef& job, std::uint64_t piece) override {
        return catching([&] {
            return keyspace_
                .run_on_key(
                    {"HGET", keyspace_.queue_keys(job.queue) + job.id, "hf:output:" + std::to_string(piece)})
                .optional_text();
        });
    }

    Result<ChildPage> children(const JobRef& job, bool only_pending, const std::string& page) override {
        return catching([&] { return list_children(keyspace_, job, only_pending, page); });
    }

    Result<std::string> event_position(const std::string& queue) override {
        return catching([&] { return last_event_position(keyspace_, queue); });
    }

    Result<EventPage> events(const std::string& queue, const std::string& position, Duration wait) override {
        return catching([&] { return read_events(keyspace_, queue, position, wait); });
    }

    Result<> configure(const std::string& queue, const QueueSettings& settings) override {
        return catching([&] { configure_queue(keyspace_, queue, settings); });
    }

    Result<std::vector<OperationStatus>> operate(const std::string& queue, Operation operation,
                                                 std::span<const std::string> ids,
                                                 std::optional<JobState> only) override {
        return catching([&] { return operate_on_jobs(keyspace_, queue, operation, ids, only); });
    }

    Result<std::uint64_t> remove_finished(const std::string& queue, JobState state, WallTime cutoff,
                                          std::uint64_t most) override {
        return catching([&] { return remove_finished_jobs(keyspace_, queue, state, cutoff, most); });
    }

    Result<bool> destroy_some(const std::string& queue) override {
        return catching([&] {
            return keyspace_.link.run(QueueCall(keyspace_, "destroy", Effect::changes, queue)).number() == 1;
        });
    }

    Result<std::uint64_t> retry_failed(const std::string& queue, std::uint64_t most) override {
        return catching([&] {
            QueueCall call(keyspace_, "retry_failed", Effect::changes, queue);
            call.request["most"] = std::min<std::uint64_t>(most, 500);
            return keyspace_.link.run_once(call, call.queue_keys).count<std::uint64_t>();
        });
    }

    Result<std::vector<Schedule>> schedules(const std::string& queue,
                                            const std::optional<std::string>& id) override {
        return catching([&] { return read_schedules(keyspace_, queue, id); });
    }

    Result<bool> write_schedule(const std::string& queue, const ScheduleWrite& write) override {
        return catching([&] { return redis::write_schedule(keyspace_, queue, write); });
    }

    Result<QueueTotals> totals(const std::string& queue) override {
        return catching([&] {
            const Reply counts = keyspace_.run_on_key(
                {"HMGET", keyspace_.queue_keys(queue) + "meta", "hf:completed", "hf:failed"});
            return QueueTotals{.completed = counts[0].count<std::uint64_t>(),
                               .failed = counts[1].count<std::uint64_t>()};
        });
    }

    Result<std::vector<TenantRecord>> tenants(const std::string& first, std::size_t limit) override {
        return catching([&] { return read_tenants(keyspace_, first, limit); });
    }

    Result<> change_tenants(std::span<const TenantChange> changes) override {
        return catching([&] { redis::change_tenants(keyspace_, changes); });
    }

    Result<Cursor> cursor(const Partition& partition) override {
        return catching([&] {
            return read_cursor(
                partition,
                keyspace_.run_on_key({"HGET", keyspace_.cursors_key(partition.space), partition.key}).text());
        });
    }

    Result<std::vector<Cursor>> cursors(const std::string& space) override {
        std::vector<Cursor> found;
        for (const auto& [key, stored] : HOLDFAST_TRY(read_hash(keyspace_.cursors_key(space)))) {
            if (Cursor cursor = read_cursor({.space = space, .key = key}, stored); cursor.value) {
                found.push_back(std::move(cursor));
            }
        }
        return found;
    }

    Result<> reset_cursor(const Partition& partition) override {
        ScriptCall call("reset_cursor", Effect::changes, keyspace_.cursors_key(partition.space));
        call.request = {
            {"cursors", keyspace_.cursors_key("")}, {"space", partition.space}, {"key", partition.key}};
        return catching([&] { keyspace_.link.run(call); });
    }

    Result<std::optional<std::string>> note(const std::string& name) override {
        const std::string key = keyspace_.own_key("notes");
        return catching([&] {
            return keyspace_.link.run(keyspace_.link.slot_of(key), {"HGET", key, name}).optional_text();
        });
    }

    Result<std::vector<Note>> notes(const std::string& prefix) override {
        std::vector<Note> found;
        for (const auto& [name, text] : HOLDFAST_TRY(read_hash(keyspace_.own_key("notes")))) {
            if (name.starts_with(prefix)) {
                found.push_back({.name = name, .text = text});
            }
        }
        return found;
    }

    Result<bool> swap_note(const std::string& name, const std::optional<std::string>& read,
                           const std::optional<std::string>& text) override {
        ScriptCall call("swap_note", Effect::changes, keyspace_.own_key("notes"));
        call.request["name"] = name;
        if (read) {
            call.request["read"] = *read;
        }
        if (text) {
            call.request["text"] = *text;
        }
        return catching([&] { return keyspace_.link.run(call).number() == 1; });
    }

    Result<Attendance> attend(const std::string& name) override {
        return catching([&] { return redis::attend(keyspace_, name); });
    }

    Result<bool> attended(const std::string& name) override {
        return catching([&] { return redis::attended(keyspace_, name); });
    }

    Result<Time> take(std::string_view key, const policy::TokenRequest<Time>& request,
                      Duration timeout) override {
        ScriptCall call("take_tokens", Effect::changes, keyspace_.own_key("bucket:").append(key));
        call.request = {{"cost", request.cost.count()},
                        {"capacity", request.capacity.count()},
                        {"max_wait", request.max_wait.count()},
                        {"longest_wait", Time{policy::longest_token_wait}.count()}};
        keyspace_.set_test_time(call);
        Link::Try attempt{.deadline = std::chrono::steady_clock::now() + timeout};
        return catching([&] { return Time{keyspace_.link.try_once(call, attempt).value().number()}; });
    }

    std::vector<Finding> diagnose() override { return redis::diagnose(keyspace_); }

private:
    Result<std::map<std::string, std::string>> read_hash(const std::string& key) {
        return catching([&] {
            std::map<std::string, std::string> fields;
            keyspace_.scan_pairs("HSCAN", key, [&](std::string_view name, const Value& value) {
                fields[std::string(name)] = value.text();
            });
            return fields;
        });
    }

    Keyspace keyspace_;
};

}  // namespace

Result<std::unique_ptr<Store>> open_store(Settings settings, const ClientOptions& options) {
    auto store = std::make_unique<RedisStore>(std::move(settings), options);
    HOLDFAST_TRY(store->check_settings());
    return store;
}

}  // namespace holdfast::detail::redis
