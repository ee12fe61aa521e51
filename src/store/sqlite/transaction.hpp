#pragma once

#include <map>

#include "jobs/store.hpp"
#include "store/sqlite/database.hpp"
#include "store/sqlite/event_log.hpp"
#include "store/sqlite/keys.hpp"
#include "store/sqlite/new_states.hpp"
#include "store/sqlite/peers.hpp"
#include "store/sqlite/tenant_rows.hpp"

namespace holdfast::detail::sqlite {

/// A row of `queues`.
struct QueueFields {
    QueueStatus status;
    WallTime window_end;
    std::uint32_t window_count = 0;
    std::int64_t last_job = 0;
    /// The lowest and highest rank given out.
    std::int64_t front = 0;
    std::int64_t back = 0;
    /// How often an active job was doomed. Workers look for theirs only when it changes.
    std::int64_t dooms = 0;
    std::int64_t event_batches = 0;
    std::int64_t event_count = 0;
    QueueTotals totals;
    /// It has had a tenant's job, so it is claimed from by turns.
    bool has_tenants = false;
    /// The lane whose turn is next, or one before it, and how many jobs it has had in a turn that was cut
    /// short.
    TenantId turn = 0;
    std::uint64_t served = 0;
    Probing probing;

    bool operator==(const QueueFields&) const = default;
};

/// A queue, read once in a transaction and written back once at its end.
struct QueueRow : QueueFields {
    QueueId id = 0;
    std::string name;
    EventBatch events;
    /// Its workers should look again.
    bool has_news = false;
    /// The tenants whose lanes are to join the next round.
    std::vector<TenantRow*> joining;
    QueueFields stored;

    [[nodiscard]] std::uint64_t& count(JobState state) {
        return status.counts.at(static_cast<std::size_t>(state));
    }
};

/// One transaction, with the time at which it began and the queues that it has touched.
class Transaction {
public:
    Transaction(Database& database, Scope::Kind kind, const std::string& key_prefix, const Clock& clock);

    /// Null if there is no such queue. The row stays where it is until the transaction ends.
    [[nodiscard]] QueueRow* find_queue(const std::string& name);
    [[nodiscard]] QueueRow& find_or_create_queue(const std::string& name);
    /// If so, its row in the file may be out of date.
    [[nodiscard]] bool has_read_queue(const std::string& name) const { return queues_.contains(name); }

    /// Returns the channels to ring.
    [[nodiscard]] Peers::Channels commit();

    Database& db;
    const std::string& prefix;
    TenantRows tenants{db, prefix};
    NewStates new_states;
    /// False once a search has found no deduplication id that has expired.
    bool may_have_expired_ids = true;

private:
    Scope scope_;
    std::map<std::string, QueueRow> queues_;

public:
    /// Read once the lock is held.
    const WallTime now;
    /// Leases use this, so that a step of the clock expires none. After a restart of the machine they mean
    /// nothing, but then their owners are seen to be dead.
    const Duration uptime;
};

}  // namespace holdfast::detail::sqlite
