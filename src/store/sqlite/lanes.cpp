#include "store/sqlite/lanes.hpp"

#include <algorithm>

namespace holdfast::detail::sqlite {
namespace {

// In `lanes.wake_at`, 0 is a lane of this round, 1 is one that joins the next, and this waits to be woken.
constexpr WallTime until_woken = WallTime::max();

/// One exchange's part of a queue's rounds.
class Turns {
public:
    Turns(Transaction& tx, QueueRow& queue, std::uint64_t wanted, const TakeFromLane& take)
        : tx_(tx), queue_(queue), left_(wanted), take_(take) {}

    [[nodiscard]] bool wants_more() const { return left_ > 0 && !ended_; }

    /// Takes one step of the round. False if no lane has a job that may start.
    bool advance() {
        if (queue_.turn == between_rounds) {
            tx_.db.execute("UPDATE lanes SET wake_at = 0 WHERE queue = ? AND wake_at BETWEEN 1 AND ?",
                           queue_.id, tx_.now);
            queue_.turn = 0;
        }
        const std::vector<TenantId> lanes = next_lanes();
        std::uint64_t rounds = 1;
        if (queue_.turn == 0) {
            if (plain_is_empty_ && lanes.empty()) {
                queue_.turn = between_rounds;
                return false;
            }
            rounds = rounds_at_once(lanes);
            serve_plain(rounds);
        }
        for (auto lane = lanes.begin(); lane != lanes.end() && wants_more(); ++lane) {
            serve(*tx_.tenants.find(*lane), rounds);
        }
        if (lanes.empty() && wants_more()) {
            queue_.turn = between_rounds;
            queue_.served = 0;
        }
        return true;
    }

private:
    std::vector<TenantId> next_lanes() {
        std::vector<TenantId> lanes;
        Rows rows = tx_.db.query(
            "SELECT tenant FROM lanes WHERE queue = ? AND wake_at = 0 AND tenant >= ? ORDER BY tenant",
            queue_.id, queue_.turn);
        for (TenantId lane = 0; lanes.size() < left_ && rows.next(lane);) {
            lanes.push_back(lane);
        }
        return lanes;
    }

    /// How many rounds' worth each lane can take at once, when there are few.
    std::uint64_t rounds_at_once(const std::vector<TenantId>& lanes) {
        if (lanes.size() == left_ || queue_.served > 0) {
            return 1;
        }
        std::uint64_t total = plain_is_empty_ ? 0 : plain_weight_;
        for (const TenantId lane : lanes) {
            total += tx_.tenants.limits(*tx_.tenants.find(lane)).weight;
        }
        return std::max<std::uint64_t>(left_ / std::max<std::uint64_t>(total, 1), 1);
    }

    [[nodiscard]] std::uint64_t share_of(std::uint64_t weight) const {
        return weight - std::min(queue_.served, weight - 1);
    }

    /// A turn that is cut short goes on in the next exchange.
    void note_turn(TenantId lane, const Taken& taken, bool over) {
        left_ -= taken.jobs;
        ended_ = taken.ended;
        queue_.turn = over ? lane + 1 : lane;
        queue_.served = over ? 0 : queue_.served + taken.jobs;
    }

    void serve_plain(std::uint64_t rounds) {
        const std::uint64_t share = share_of(plain_weight_ * rounds);
        const std::uint64_t wanted = std::min(share, left_);
        const Taken taken = plain_is_empty_ ? Taken{} : take_(0, {.jobs = wanted});
        plain_is_empty_ = taken.jobs < wanted && !taken.ended;
        note_turn(0, taken, plain_is_empty_ || taken.jobs == share);
    }

    void serve(TenantRow& tenant, std::uint64_t rounds) {
        const Tier& limits = tx_.tenants.limits(tenant);
        const std::uint64_t share = share_of(limits.weight * rounds);
        const std::uint64_t wanted = std::min(share, left_);
        TenantGate gate(tenant, limits, tx_.now);
        const Share allowed = gate.allow(wanted);
        const Taken taken = take_(tenant.id, tenant.backlog > 0 ? allowed : Share{});
        gate.charge(taken.jobs);
        const bool leaves = taken.jobs < wanted && !taken.ended;
        if (leaves && taken.jobs < allowed.jobs && !taken.held) {
            tx_.db.execute("DELETE FROM lanes WHERE queue = ? AND wake_at = 0 AND tenant = ?", queue_.id,
                           tenant.id);
        } else if (leaves) {
            const auto due = gate.opens_at();
            tenant.full = tenant.full || !due;
            tx_.db.execute("UPDATE lanes SET wake_at = ? WHERE queue = ? AND wake_at = 0 AND tenant = ?",
                           due.value_or(until_woken), queue_.id, tenant.id);
        }
        note_turn(tenant.id, taken, leaves || taken.jobs == share);
    }

    Transaction& tx_;
    QueueRow& queue_;
    std::uint64_t left_;
    const TakeFromLane& take_;
    const std::uint64_t plain_weight_ = tx_.tenants.limits("").weight;
    bool plain_is_empty_ = false;
    bool ended_ = false;
};

}  // namespace

std::optional<WallTime> take_turns(Transaction& tx, QueueRow& queue, std::uint64_t wanted,
                                   const TakeFromLane& take) {
    wake_freed_lanes(tx);
    join_lanes(tx, queue);
    for (Turns turns(tx, queue, wanted, take); turns.wants_more();) {
        // A round that was under way has yet to admit the lanes that are due.
        if (!turns.advance()) {
            const auto due =
                tx.db.value<WallTime>("SELECT min(wake_at) FROM lanes WHERE queue = ?", queue.id);
            if (due.value_or(until_woken) > tx.now) {
                return due == until_woken ? std::nullopt : due;
            }
        }
    }
    return std::nullopt;
}

void join_lanes(Transaction& tx, QueueRow& queue) {
    for (TenantRow* tenant : std::exchange(queue.joining, {})) {
        tenant->joined = 0;
        tx.db.execute(
            "INSERT INTO lanes VALUES (?, 1, ?) ON CONFLICT (tenant, queue) DO UPDATE SET wake_at = 1"
            " WHERE wake_at > 1",
            queue.id, tenant->id);
    }
}

void wake_lanes(Transaction& tx, TenantRow& tenant) {
    tenant.full = false;
    std::vector<std::string> names;
    for (Rows rows = tx.db.query(
             "SELECT name FROM lanes JOIN queues ON id = queue WHERE tenant = ? AND wake_at > 1", tenant.id);
         rows.next();) {
        rows.read(names.emplace_back());
    }
    for (const std::string& name : names) {
        QueueRow& queue = tx.find_or_create_queue(name);
        queue.joining.push_back(&tenant);
        queue.has_news = true;
    }
}

void wake_freed_lanes(Transaction& tx) {
    for (TenantRow* tenant : tx.tenants.freed()) {
        wake_lanes(tx, *tenant);
    }
}

}  // namespace holdfast::detail::sqlite
