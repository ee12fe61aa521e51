// Running processes and transfers, and the live controls that steer them.

#include <fmt/core.h>

#include <holdfast/ops/processes.hpp>
#include <holdfast/transfer/status.hpp>

#include "core/try.hpp"
#include "dashboard/call.hpp"
#include "dashboard/sampler.hpp"
#include "ops/control_note.hpp"

namespace holdfast::dashboard {
namespace {

/// A dependency's reconciler works in the queue of this name and the dependency's, on a schedule.
constexpr std::string_view reconciler_prefix = "reconcile-";

template <class Record>
std::vector<std::string> each_as_json(const std::vector<Record>& records) {
    std::vector<std::string> texts;
    texts.reserve(records.size());
    for (const Record& record : records) {
        texts.push_back(to_json(record));
    }
    return texts;
}

}  // namespace

Answer get_workers(const Call& call) {
    return JsonLine().list("processes", each_as_json(HOLDFAST_TRY(ops::list_processes(call.client))));
}

Answer get_transfers(const Call& call) {
    return JsonLine().list("transfers", each_as_json(HOLDFAST_TRY(transfer::list_transfers(call.client))));
}

Answer get_controls(const Call& call) {
    std::vector<std::string> reconcilers;
    for (const std::string& name : call.sampler.names()) {
        if (name.starts_with(reconciler_prefix)) {
            reconcilers.push_back(name.substr(reconciler_prefix.size()));
        }
    }
    return JsonLine()
        .json("controls", ops::encode_controls(HOLDFAST_TRY(call.controls().read())))
        .texts("reconcilers", reconcilers);
}

Answer force_breaker(const Call& call) {
    const policy::BreakerName breaker{HOLDFAST_TRY(call.given.text("dependency")),
                                      call.given.find("tenant").value_or("")};
    const std::string state = HOLDFAST_TRY(call.given.text("state"));
    HOLDFAST_TRY(call.controls().force_breaker(
        breaker,
        state == "off" ? std::nullopt : std::optional(HOLDFAST_TRY(ops::parse_forced_state(state)))));
    return JsonLine();
}

Answer limit_rate(const Call& call) {
    const std::string dependency = HOLDFAST_TRY(call.given.text("dependency"));
    const auto most = HOLDFAST_TRY(call.given.number_or_off("max", 1, UINT32_MAX));
    const Duration window = HOLDFAST_TRY(call.given.duration("window", policy::EmergencyRate{}.window));
    HOLDFAST_TRY(call.controls().limit_rate(
        dependency, most ? std::optional(policy::EmergencyRate{*most, window}) : std::nullopt));
    return JsonLine();
}

Answer limit_concurrency(const Call& call) {
    using Kind = ops::WorkerGroup::Kind;
    const auto queue = call.given.find("queue");
    const auto process = call.given.find("process");
    if (queue.has_value() == process.has_value()) {
        return fail(Error::invalid_input("give either 'queue' or 'process'"));
    }
    const auto most = HOLDFAST_TRY(call.given.number_or_off("max", 0, limits::concurrency));
    HOLDFAST_TRY(call.controls().limit_concurrency(
        {queue ? Kind::queue : Kind::process, queue ? *queue : *process}, most));
    return JsonLine();
}

Answer start_reconciliation(const Call& call) {
    const std::string dependency = HOLDFAST_TRY(call.given.text("dependency"));
    const Queue queue = call.client.queue(std::string(reconciler_prefix) + dependency);
    const auto schedules = HOLDFAST_TRY(queue.schedules());
    if (schedules.empty()) {
        return fail(Error::not_found(fmt::format("no reconciler has been set up for '{}'", dependency)));
    }
    JobSpec job = schedules.front().job;
    job.data = R"({"now":true})";
    const std::string id = HOLDFAST_TRY(queue.add(std::move(job)));
    return call.record(fmt::format("started the reconciliation of '{}'", dependency))
        .text("queue", queue.name())
        .text("id", id);
}

}  // namespace holdfast::dashboard
