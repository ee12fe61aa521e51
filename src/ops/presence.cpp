#include "ops/presence.hpp"

#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "core/host.hpp"
#include "core/random.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "jobs/store.hpp"
#include "jobs/vitals.hpp"
#include "ops/process_note.hpp"
#include "policy/steering.hpp"

namespace holdfast::ops {
namespace {

constexpr std::size_t most_reported = 100;

std::vector<WorkerRecord> running_workers() {
    std::vector<WorkerRecord> workers;
    detail::RunningWorkers::global().for_each([&](const detail::Vitals* vitals) {
        WorkerRecord& worker = workers.emplace_back(WorkerRecord{
            .concurrency = vitals->options.concurrency, .slots = vitals->slots(), .held = vitals->held});
        for (std::size_t index = 0; index < vitals->queues.size(); ++index) {
            const detail::Vitals::Tally& tally = vitals->tally(index);
            worker.queues.push_back(
                {vitals->queues[index].name(), tally.completed, tally.failed, tally.runs,
                 std::chrono::round<Duration>(std::chrono::nanoseconds{tally.nanoseconds})});
        }
    });
    return workers;
}

std::vector<policy::BreakerReport> notable_breakers() {
    auto breakers = policy::all_breakers();
    std::ranges::sort(breakers, {}, [](const policy::BreakerReport& breaker) {
        return std::pair<bool, const policy::BreakerName&>(breaker.state == policy::BreakerState::closed,
                                                           breaker.name);
    });
    breakers.resize(std::min(breakers.size(), most_reported));
    for (auto& [name, state] : breakers) {
        name = {to_utf8(name.dependency), to_utf8(name.tenant)};
    }
    return breakers;
}

std::vector<std::string> called_dependencies() {
    std::vector<std::string> names = policy::EmergencyLimit::dependencies();
    names.resize(std::min(names.size(), most_reported));
    std::ranges::transform(names, names.begin(), to_utf8);
    return names;
}

}  // namespace

Presence::Presence(Client client, std::string name, std::string url) : client_(std::move(client)) {
    self_ = {.name = printable(name.empty() ? program_invocation_short_name : std::move(name)),
             .host = printable(host_name()),
             .pid = ::getpid(),
             .url = std::move(url)};
    // In containers, hosts' names and process ids repeat.
    self_.id = fmt::format("{}-{}-{:.4}", self_.host, self_.pid, random_id());
}

Result<> Presence::tell(SteadyTime now) {
    const auto troubles = health_troubles();
    self_.health = troubles.empty() ? Health{} : std::ranges::max(troubles, {}, &Health::state);
    self_.workers = running_workers();
    self_.breakers = notable_breakers();
    self_.dependencies = called_dependencies();
    if (told_at_ && now - *told_at_ < std::chrono::seconds{to_json(self_) == told_ ? 10 : 1}) {
        return {};
    }
    self_.seen_at = HOLDFAST_TRY(client_.store().now());
    if (!told_at_) {
        self_.started_at = self_.seen_at;
        HOLDFAST_TRY(forget_dead_processes(client_));
    }
    HOLDFAST_TRY(write(to_json(self_)));
    told_ = to_json(self_);
    told_at_ = now;
    return {};
}

Result<> Presence::leave() {
    return told_at_ ? write(std::nullopt) : Result<>();
}

Result<> Presence::write(const std::optional<std::string>& text) {
    const std::string name = std::string(process_note_prefix) + self_.id;
    HOLDFAST_TRY(client_.store().swap_note(name, HOLDFAST_TRY(client_.store().note(name)), text));
    return {};
}

}  // namespace holdfast::ops
