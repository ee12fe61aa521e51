#pragma once

// How a worker talks to a store.

#include <cstdint>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

#include <holdfast/jobs/limits.hpp>

#include "jobs/new_job.hpp"

namespace holdfast::detail {

/// Proof of one claim. It is good until the job is settled or someone else reclaims it, even after it
/// expires.
struct Lease {
    /// An index into the session's queues.
    std::size_t queue = 0;
    std::string id{};
    /// The session never gives the same one to a job twice.
    std::uint64_t token = 0;
    /// The store's own shortcuts to the job and to its tenant.
    std::int64_t handle = 0;
    std::int64_t tenant_handle = 0;
};

/// The job stays active.
struct Continue {};
/// Uses an attempt.
struct Complete {
    std::string result{};
    Retention keep{};
};
/// For good.
struct Fail {
    std::string reason{};
    Retention keep{};
    bool uses_attempt = true;
};
/// Uses an attempt. With no delay the job goes to the back of the queue.
struct Retry {
    std::string reason{};
    Duration delay{};
};
struct Postpone {
    Duration delay{};
    /// It counts toward `Claim::postponements`.
    bool counted = false;
};
/// To the front of the queue.
struct HandBack {};
/// With no child pending, the same as HandBack.
struct AwaitChildren {};

/// If the job is doomed, all but Continue and Complete fail it instead, with the doom as the reason.
using Settlement = std::variant<Continue, Complete, Fail, Retry, Postpone, HandBack, AwaitChildren>;

struct CursorWrite {
    Partition partition{};
    std::string value{};
    std::uint64_t read_version = 0;
};

/// What a job changes beside its state.
struct Changes {
    /// A checkpoint or cursor that differs from the stored one resets the job's crashes and postponements.
    std::optional<std::string> checkpoint{};
    std::optional<CursorWrite> cursor{};
    std::vector<NewJob> follow_ups{};
    std::optional<std::string> progress{};
    std::optional<std::string> data{};
    std::vector<std::string> logs{};
    std::uint32_t keep_logs = 0;
    /// Appended to the job's output, which each claim empties.
    std::vector<std::string> output{};

    [[nodiscard]] std::size_t bytes() const;
    /// Whether a follow-up is a child.
    [[nodiscard]] bool spawns() const;
};

/// Keeps other jobs from starting, on every worker.
struct Holdup {
    /// A cooldown holds the job's tenant, if it has one. An open breaker holds its tenant, or else its queue,
    /// and then lets one job start in each `wait`, or as soon as the last one has ended, until one completes.
    enum class Cause { cooldown, breaker };

    Cause cause = Cause::cooldown;
    Duration wait{};

    bool operator==(const Holdup&) const = default;
};

/// Where a tenant's adaptive limit stands.
struct Pace {
    /// Zero is the ceiling.
    std::uint32_t limit = 0;
    /// From then on the store reports the tenant's completed jobs.
    std::optional<WallTime> review_at{};
    /// The rest, which no store reads.
    std::string memo{};

    bool operator==(const Pace&) const = default;
};

/// What one exchange's writes say about a tenant's adaptive limit.
struct PaceReport {
    std::string tenant{};
    /// As tenant_json.hpp writes them.
    std::string tier{};
    std::string settings{};
    Pace pace{};
    WallTime now{};
    /// The last start among its jobs that completed, and among those that brought a cooldown.
    std::optional<WallTime> completed{};
    std::optional<WallTime> throttled{};
    /// How many of its jobs were running, and the most that started in this window of its rate or the last.
    std::uint32_t active = 0;
    std::uint32_t started = 0;
};

/// Applied only if the stored memo is still `read_memo`.
struct PaceWrite {
    std::string tenant{};
    std::string read_memo{};
    Pace pace{};
};

/// Applied whole or not at all.
struct JobWrite {
    Lease lease{};
    Settlement settlement{};
    std::optional<Changes> changes{};
    /// Only with a settlement.
    std::optional<Holdup> holdup{};

    [[nodiscard]] bool settles() const { return !std::holds_alternative<Continue>(settlement); }
};

enum class WriteStatus {
    applied,
    lost,
    cursor_moved,
    /// Complete, while a child is pending.
    children_pending,
    /// A child's id names a job that has another parent.
    child_taken,
    too_many_logs,
};

/// One atomic step, in this order: write, renew, reclaim, promote what is due, claim.
struct Exchange {
    /// None follows one that settles the same claim.
    std::vector<JobWrite> writes{};
    std::vector<Lease> renewals{};
    /// These come before the writes.
    std::vector<PaceWrite> paces{};

    /// Take back the jobs of sessions that are known to be dead, or also those whose lease has expired: this
    /// session's too, as a store that has lost its last writes may have jobs that their worker has let go of.
    /// Such a job has crashed. It goes to the front of its queue, or fails if it was doomed or running alone.
    enum class Reclaim { none, dead, expired };
    Reclaim reclaim = Reclaim::none;
    /// Leave expired leases alone if the session's last exchange was longer ago than this when this one runs.
    /// It has then been held up, perhaps together with their renewals.
    std::optional<Duration> contact_within{};

    /// Claim until the worker holds `slots` jobs, and at most 1,000. It holds `held` before this call, and
    /// one less for each settling write that is applied or lost.
    std::size_t slots = 0;
    std::size_t held = 0;
    /// Which queue to claim from first; the others follow in turn.
    std::size_t first_queue = 0;

    /// Whether it adds jobs, output, log lines or payloads. A store that is full still takes the other
    /// requests.
    [[nodiscard]] bool grows() const;
};

struct Claim {
    Lease lease{};
    std::string name{};
    std::string data{};
    std::string options{};
    std::uint32_t attempts_made = 0;
    /// How many of those came before an operator's last retry.
    std::uint32_t earlier_attempts = 0;
    std::uint32_t postponements = 0;
    /// It is on its last allowed crash, so the worker holds nothing else.
    bool alone = false;
    /// Why it must fail without running.
    std::optional<std::string> doom{};
    std::optional<std::string> checkpoint{};
    std::optional<std::string> cursor{};
    std::uint64_t cursor_version = 0;
    /// The schedule that it is a turn of.
    std::optional<std::string> schedule{};
    /// Another program may have added it, so its payload need not be valid.
    bool foreign = false;
};

struct ExchangeReply {
    /// One for each write.
    std::vector<WriteStatus> writes{};
    /// One for each renewal: false if the job is lost.
    std::vector<bool> renewed{};
    std::vector<Claim> claims{};
    /// Jobs of this session that were doomed while active. Each is named at least once, by a call that
    /// reclaims.
    std::vector<Lease> doomed{};
    /// A call at once might claim more, although nothing changes meanwhile.
    bool more = false;
    /// How long until a delayed job is due, or a rate limit or the end of a hold lets one start.
    std::optional<Duration> next_due{};
    /// Claiming stopped at this queue, whose next job must run alone.
    std::optional<std::size_t> wants_idle_worker{};
    std::vector<PaceReport> reports{};
};

struct SessionOptions {
    std::vector<std::string> queues{};
    Duration lease = std::chrono::seconds{10};
    /// A job that has crashed this often is claimed only by a worker that holds nothing, and by itself.
    std::optional<std::uint32_t> alone_after_crashes{};
    std::uint32_t metric_minutes = 0;
};

/// One worker's identity in a store. It must not outlive the store. Once it ends, its jobs may be reclaimed.
class Session {
public:
    Session() = default;
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    virtual ~Session() = default;

    /// One call at a time. After a `transient` error the next call must repeat the request, and it then takes
    /// effect once in all. Any other error ends the session's use.
    [[nodiscard]] virtual Result<ExchangeReply> exchange(const Exchange& request) = 0;

    /// Renews what it can of `leases`, between the tries of an exchange that fails as `store_full` or
    /// `overloaded`. The store is then there for other workers, who would take the jobs.
    virtual void keep_alive(std::span<const Lease> leases) = 0;

    /// Blocks until there may be new work that has come since this last returned, or until `stop`. It may run
    /// during an exchange. It can miss work, so workers also look now and then.
    virtual void wait_for_work(const std::stop_token& stop) = 0;

    /// The most writes, and the most renewals, that one exchange should carry.
    [[nodiscard]] virtual std::size_t batch_size() const { return limits::jobs_per_commit; }

    /// Where the store tells that a session is dead by a file lock: its descriptor. The session counts as
    /// alive for as long as any process has it open. Otherwise -1.
    [[nodiscard]] virtual int liveness_descriptor() const { return -1; }
};

}  // namespace holdfast::detail
