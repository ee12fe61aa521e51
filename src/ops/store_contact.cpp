#include "ops/store_contact.hpp"

#include <algorithm>

#include "core/try.hpp"
#include "core/wait.hpp"
#include "jobs/store.hpp"
#include "jobs/vitals.hpp"
#include "ops/control_note.hpp"

namespace holdfast::ops {
namespace {

/// The store is called twice a second, and a call may take 10 s to fail.
constexpr std::chrono::seconds longest_quiet{5};

/// Logs each change that `now` has and `before` has not.
void log_new_changes(const std::vector<ControlChange>& before, const std::vector<ControlChange>& now) {
    const auto is_known = [&](const ControlChange& change) {
        return !before.empty() && change.time == before.back().time && change.text == before.back().text;
    };
    for (auto next = std::ranges::find_if(now.rbegin(), now.rend(), is_known).base(); next != now.end();
         ++next) {
        log(LogLevel::warning, "following the live controls",
            {{"change", next->text}, {"actor", next->actor}});
    }
}

}  // namespace

StoreContact::StoreContact(const Client& client, const MonitorOptions& options, const std::string& url)
    : client_(client),
      presence_(client, options.name, url),
      store_up_gauge_(Metrics::global().gauge("holdfast_store_up", "1 while the store answers this process.",
                                              {}, [this] { return is_answering() ? 1.0 : 0.0; })) {
    if (!url.empty()) {
        metrics_.emplace(client, options.all_queues);
    }
}

Result<> StoreContact::follow_controls() {
    std::optional<std::string> note = HOLDFAST_TRY(client_.store().note(control_note));
    answered_at_ = std::chrono::steady_clock::now();
    const bool is_first = !std::exchange(has_read_, true);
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
    const bool differs = state.policies != before.policies || state.concurrency != before.concurrency;
    if (differs && is_first) {
        log(LogLevel::warning, "live controls are in force; see `holdfast control show`");
    } else if (differs) {
        log_new_changes(before.changes, state.changes);
    }
    followed_ = std::move(note);
    return {};
}

bool StoreContact::is_answering() const {
    return answered_at_.load() > std::chrono::steady_clock::now() - longest_quiet;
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
        const bool answered = done || done.error().kind == ErrorKind::permanent;
        if (answered) {
            answered_at_ = std::chrono::steady_clock::now();
            // A store that is full still answers, and its workers say what is wrong.
            std::ignore = presence_.tell(std::chrono::steady_clock::now());
        }
        if (!done && answered && std::exchange(trouble, done.error().message) != done.error().message) {
            log(LogLevel::error, "cannot follow the store", {{"reason", trouble}});
        }
    }
    std::ignore = presence_.leave();
}

}  // namespace holdfast::ops
