#pragma once

// Calls that change something outside the database, and must do so at most once.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <holdfast/core/backoff.hpp>
#include <holdfast/jobs/client.hpp>
#include <holdfast/jobs/handler.hpp>
#include <holdfast/policy/call.hpp>
#include <holdfast/postgres/pool.hpp>

namespace holdfast::postgres {

enum class EffectState {
    waiting,               ///< It may be sent.
    sending,               ///< A call has begun.
    pending_confirmation,  ///< A call had no answer. Nothing is sent until the other side has been asked.
    confirmed,
    rejected,
    incident,  ///< Nothing is sent until an operator repairs it.
};

[[nodiscard]] std::string_view to_string(EffectState state);
[[nodiscard]] Result<EffectState> parse_effect_state(std::string_view text);

/// What a caller wants done. All three are UTF-8 text.
struct Intent {
    std::string tenant{};
    /// Names the effect, such as an order line's id. It and the tenant are at most 255 bytes each.
    std::string key{};
    /// What to send; at most 1 MiB. One key always has the same request.
    std::string request{};
};

/// The stored record of one effect. Its times are by the database's clock.
struct Effect {
    std::int64_t id = 0;
    std::string dependency{};
    Intent intent{};
    EffectState state = EffectState::waiting;
    /// The result once confirmed, and otherwise the reason for the state.
    std::string outcome{};
    /// From 1. It rises only when the other side has voided the external key.
    std::uint32_t attempt = 1;
    /// Calls with the present external key that may have taken effect, or still may.
    std::uint32_t unanswered = 0;
    WallTime created_at{};
    /// When the last call began.
    std::optional<WallTime> sent_at{};
    /// The job that performs it.
    std::optional<JobRef> job{};

    /// The idempotency key for the other side: "TENANT:KEY:ATTEMPT", percent-encoded.
    [[nodiscard]] std::string external_key() const;
};

/// What the other side says about an external key.
struct Verdict {
    enum class Kind {
        done,         ///< `detail` is the result.
        rejected,     ///< `detail` is the reason.
        in_progress,  ///< Ask again later.
        not_found,    ///< Nothing has happened so far. A slow call may still arrive.
        voided,       ///< Nothing has happened, and no call with this key can take effect any more.
    };

    Kind kind = Kind::not_found;
    std::string detail{};
};

/// Both functions are called from many threads, with no transaction open. Each gets a `policy::Call` that is
/// ready for `Pipeline::run`.
struct EffectOptions {
    /// The other side's name: letters, digits, `-` and `_`.
    std::string dependency{};
    /// Makes the call with `effect.external_key()`, and returns its result of up to 1 MiB. An error that is
    /// `refused`, `throttled`, or `transient` but not a timeout, promises that nothing took effect.
    std::function<Result<std::string>(const Effect& effect, const policy::Call& call)> send{};
    /// Asks the other side about `effect.external_key()`.
    std::function<Result<Verdict>(const Effect& effect, const policy::Call& call)> check{};
    /// The other side gives every call with one key the first one's answer, even if two arrive together.
    /// Only then is `not_found` enough to send again.
    bool deduplicates = false;

    /// The deadline of `send` and of `check`. A call whose caller has been silent for this long is in doubt.
    Duration timeout = std::chrono::seconds{30};
    /// The wait before each check.
    Backoff check_backoff{.kind = Backoff::Kind::exponential,
                          .delay = std::chrono::seconds{5},
                          .jitter = 0.25,
                          .cap = std::chrono::minutes{10}};
    /// How often the reconciling job runs.
    Duration reconcile_every = std::chrono::seconds{5};

    /// An effect becomes an incident after this many checks of one call,
    std::uint32_t max_checks = 10;
    /// after this many calls that had no answer,
    std::uint32_t max_lost_calls = 3;
    /// or if it is still waiting this long after it was recorded or repaired.
    Duration max_wait = std::chrono::hours{24};
    /// Delete confirmed and rejected effects this long after they end. Their keys can then be sent again.
    std::optional<Duration> keep{};

    Metrics* metrics = &Metrics::global();

    [[nodiscard]] Result<> validate() const;
};

/// One line of an effect's audit trail.
struct EffectChange {
    WallTime at{};
    /// "caller", "reconciler", or the operator who repaired it.
    std::string actor{};
    /// Such as "call-began", "check-voided" or "repair-confirm".
    std::string event{};
    /// The state that it left the effect in.
    EffectState state = EffectState::waiting;
    std::string external_key{};
    std::string detail{};
};

struct ReconcileOptions {
    /// Also ask about calls whose check is not due yet, and about incidents. These checks use up no limit.
    bool now = false;
    /// Hears of each change once it is stored.
    std::function<void(const Effect&, const EffectChange&)> on_change{};
    /// No check begins after either.
    Deadline deadline{};
    std::stop_token stop{};
};

struct ReconcileSummary {
    std::uint64_t checked = 0;
    /// Changes of an effect's state or external key.
    std::uint64_t changed = 0;
    /// Checks after which the outcome was still unknown.
    std::uint64_t unresolved = 0;
};

/// The effects on one dependency. Thread-safe, and any number of processes may share the work.
class Effects {
public:
    [[nodiscard]] static Result<Effects> create(Pool pool, EffectOptions options);

    /// Records the intent, and sends it if that is safe. Call it again, with the same intent, until it
    /// returns the result, `rejected`, or `permanent` (an incident, or misuse). `throttled` and `refused` say
    /// to wait, and `transient` that a call failed with no effect. It refuses to run within a transaction.
    [[nodiscard]] Result<std::string> perform(const Intent& intent, const std::stop_token& stop = {}) const;
    /// The same for a handler, which returns any error as it is. A failure on the job's last attempt raises
    /// an incident, and a job that failed on an incident is retried once that is resolved.
    [[nodiscard]] Result<std::string> perform(const Intent& intent, const Job& job) const;

    /// Schedules the reconciling job, and returns its queue. Call it at every start, and serve the queue with
    /// `reconciler()`. It must be in the same store as the jobs that perform effects.
    [[nodiscard]] Result<Queue> schedule_reconciliation(const Client& client) const;
    [[nodiscard]] PlainHandler reconciler() const;
    /// One pass over up to 100,000 effects, the longest due first. Unlike the job, it retries no jobs.
    [[nodiscard]] Result<ReconcileSummary> reconcile(const ReconcileOptions& options = {}) const;

    struct State;

private:
    explicit Effects(std::shared_ptr<State> state) : state_(std::move(state)) {}
    std::shared_ptr<State> state_;
};

/// Adds a reconciling job that runs with `now`, and returns it. Its log has a line for each change.
[[nodiscard]] Result<JobRef> request_reconciliation(const Client& client, const std::string& dependency);

struct EffectQuery {
    EffectState state = EffectState::incident;
    std::optional<std::string> dependency{};
    std::optional<std::string> tenant{};
    /// Only those with a higher id.
    std::int64_t after = 0;
    /// At most 1,000.
    std::uint32_t limit = 100;
};

/// In the order of their ids.
[[nodiscard]] Result<std::vector<Effect>> list_effects(const Pool& pool, const EffectQuery& query = {});
[[nodiscard]] Result<Effect> find_effect(const Pool& pool, std::int64_t id);
/// Oldest first.
[[nodiscard]] Result<std::vector<EffectChange>> effect_history(const Pool& pool, std::int64_t id);

/// An operator's answer to an incident.
struct Repair {
    enum class Action {
        confirm,  ///< It happened, with `result`.
        reject,   ///< It did not happen, and is not to.
        retry,    ///< Send it again. Refused if that could do it twice.
        resend,   ///< Send it again, on the operator's word that no earlier call took effect, or will.
    };

    Action action = Action::retry;
    /// Who, and why. Both are required.
    std::string actor{};
    std::string reason{};
    std::string result{};
};

/// Changes an incident and its audit trail together. Fails with `conflict` for an effect in any other state.
[[nodiscard]] Result<Effect> repair_effect(const Pool& pool, std::int64_t id, const Repair& repair);

}  // namespace holdfast::postgres
