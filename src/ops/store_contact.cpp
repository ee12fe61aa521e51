#include "ops/store_contact.hpp"

#include "core/try.hpp"
#include "core/wait.hpp"
#include "jobs/store.hpp"
#include "jobs/vitals.hpp"
#include "ops/control_note.hpp"

namespace holdfast::ops {

StoreContact::StoreContact(const Client& client, const MonitorOptions& options, const std::string& url)
    : client_(client),
      presence_(client, options.name, url),
      store_up_gauge_(Metrics::global().gauge("holdfast_store_up", "1 while the store answers this process.",
                                              {}, [this] { return store_up_ ? 1.0 : 0.0; })) {
    if (!url.empty()) {
        metrics_.emplace(client, options.all_queues);
    }
}

Result<> StoreContact::follow_controls() {
    std::optional<std::string> note = HOLDFAST_TRY(client_.store().note(control_note));
    if (note == followed_) {
        return {};
    }
    const ControlState state = HOLDFAST_TRY(decode_controls(note));
    const ControlState before = HOLDFAST_TRY(decode_controls(followed_));
    HOLDFAST_TRY(policy::set_overrides(state.policies));
    detail::SlotLimits limits;
    for (const auto& [group, most] : state.concurrency) {
        if (group.kind == WorkerGroup::Kind::queue) {
            limits.by_queue[group.name] = most;
        } else if (group.name == presence_.id()) {
            limits.all = most;
        }
    }
    detail::limit_slots(std::move(limits));
    if (state.policies != before.policies || state.concurrency != before.concurrency) {
        const ControlChange last = state.changes.empty() ? ControlChange{} : state.changes.back();
        log(LogLevel::warning, "following the live controls",
            {{"last_change", last.text}, {"actor", last.actor}});
    }
    followed_ = std::move(note);
    return {};
}

void StoreContact::run(const std::stop_token& stop) {
    constexpr Duration tick{500};
    constexpr std::uint64_t ticks_per_refresh = 4;
    std::string trouble;
    // A short run ends before the first tick, and so costs the store nothing.
    for (std::uint64_t ticks = 0; sleep_unless_stopped(tick, stop); ++ticks) {
        Result<> done = follow_controls();
        if (done && metrics_ && ticks % ticks_per_refresh == 0) {
            done = metrics_->refresh();
        }
        store_up_ = done || done.error().kind == ErrorKind::permanent;
        if (store_up_) {
            // A store that is full still answers, and its workers say what is wrong.
            std::ignore = presence_.tell(std::chrono::steady_clock::now());
        }
        if (!done && store_up_ && std::exchange(trouble, done.error().message) != done.error().message) {
            log(LogLevel::error, "cannot follow the store", {{"reason", trouble}});
        }
    }
    std::ignore = presence_.leave();
}

}  // namespace holdfast::ops
