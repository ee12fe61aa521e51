#include "ops/process_note.hpp"

#include <algorithm>

#include "core/try.hpp"
#include "jobs/store.hpp"
#include "ops/stored_json.hpp"

namespace holdfast::ops {
namespace {

constexpr std::chrono::seconds longest_absence{30};
constexpr auto health_names = std::to_array<std::string_view>({"ready", "not_ready", "stuck"});

WorkerRecord read_worker(const boost::json::value& stored) {
    WorkerRecord worker{.concurrency = number_at(stored, "concurrency"),
                        .slots = number_at(stored, "slots"),
                        .held = number_at(stored, "held")};
    for (const auto& queue : stored.at("queues").as_array()) {
        worker.queues.push_back({text_at(queue, "queue"), number_at(queue, "completed"),
                                 number_at(queue, "failed"), number_at(queue, "runs"),
                                 Duration{number_at<std::int64_t>(queue, "run_time_ms")}});
    }
    return worker;
}

ProcessRecord read_process(const boost::json::value& stored) {
    const auto health = std::ranges::find(health_names, text_at(stored, "health")) - health_names.begin();
    ProcessRecord process{
        .id = text_at(stored, "id"),
        .name = text_at(stored, "name"),
        .host = text_at(stored, "host"),
        .pid = number_at<std::int64_t>(stored, "pid"),
        .url = text_at(stored, "url"),
        .started_at = time_at(stored, "started_at"),
        .seen_at = time_at(stored, "seen_at"),
        .health = {static_cast<Health::State>(std::min<std::ptrdiff_t>(health, health_names.size() - 1)),
                   text_at(stored, "reason")}};
    std::ranges::transform(stored.at("workers").as_array(), std::back_inserter(process.workers), read_worker);
    for (const auto& breaker : stored.at("breakers").as_array()) {
        process.breakers.push_back(
            {{text_at(breaker, "dependency"), text_at(breaker, "tenant")}, breaker_state_at(breaker)});
    }
    if (const boost::json::value* names = stored.as_object().if_contains("dependencies")) {
        for (const auto& name : names->as_array()) {
            process.dependencies.emplace_back(name.as_string());
        }
    }
    return process;
}

}  // namespace

std::optional<ProcessRecord> live_process(std::string_view note, WallTime now) {
    auto process = read_stored("a process's record", note, read_process);
    return process && now - process->seen_at <= longest_absence ? std::optional(*std::move(process))
                                                                : std::nullopt;
}

std::string to_json(const ProcessRecord& process) {
    boost::json::array workers;
    for (const WorkerRecord& worker : process.workers) {
        boost::json::array queues;
        for (const QueueWork& work : worker.queues) {
            queues.push_back({{"queue", work.queue},
                              {"completed", work.completed},
                              {"failed", work.failed},
                              {"runs", work.runs},
                              {"run_time_ms", work.run_time.count()}});
        }
        workers.push_back({{"queues", queues},
                           {"concurrency", worker.concurrency},
                           {"slots", worker.slots},
                           {"held", worker.held}});
    }
    boost::json::array breakers;
    for (const auto& [name, state] : process.breakers) {
        breakers.push_back(
            {{"dependency", name.dependency}, {"tenant", name.tenant}, {"state", to_string(state)}});
    }
    return serialize(boost::json::object{
        {"id", process.id},
        {"name", process.name},
        {"host", process.host},
        {"pid", process.pid},
        {"url", process.url},
        {"started_at", process.started_at.time_since_epoch().count()},
        {"seen_at", process.seen_at.time_since_epoch().count()},
        {"health", health_names.at(static_cast<std::size_t>(process.health.state))},
        {"reason", process.health.reason},
        {"workers", workers},
        {"breakers", breakers},
        {"dependencies", boost::json::array(process.dependencies.begin(), process.dependencies.end())}});
}

Result<std::vector<ProcessRecord>> list_processes(const Client& client) {
    const WallTime now = HOLDFAST_TRY(client.store().now());
    std::vector<ProcessRecord> processes;
    for (const detail::Note& note : HOLDFAST_TRY(client.store().notes(std::string(process_note_prefix)))) {
        if (auto process = live_process(note.text, now)) {
            processes.push_back(*std::move(process));
        }
    }
    return processes;
}

Result<> forget_dead_processes(const Client& client) {
    const WallTime now = HOLDFAST_TRY(client.store().now());
    for (const detail::Note& note : HOLDFAST_TRY(client.store().notes(std::string(process_note_prefix)))) {
        if (!live_process(note.text, now)) {
            HOLDFAST_TRY(client.store().swap_note(note.name, note.text, std::nullopt));
        }
    }
    return {};
}

}  // namespace holdfast::ops
