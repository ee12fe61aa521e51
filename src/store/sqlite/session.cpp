#include "store/sqlite/session.hpp"

#include <algorithm>

#include "store/sqlite/queue_finder.hpp"
#include "store/sqlite/tenants.hpp"
#include "store/sqlite/writes.hpp"

namespace holdfast::detail::sqlite {

SqliteSession::SqliteSession(File& file, SessionOptions options)
    : file_(file),
      options_(std::move(options)),
      liveness_(file.peers().hold(owner_)),
      dooms_seen_(options_.queues.size()) {
    for (const std::string& queue : options_.queues) {
        channels_ |= Peers::work_channel(queue);
    }
    rings_seen_ = file.peers().rings(channels_);
}

Result<ExchangeReply> SqliteSession::exchange(const Exchange& request) {
    const Claimant claimant{.owner = owner_, .token = ++last_token_, .options = options_};
    std::optional<std::vector<std::int64_t>> dooms;
    Duration uptime{};
    auto committed = file_.write([&](Transaction& tx) {
        if (request.grows()) {
            file_.require_room(tx);
        }
        uptime = tx.uptime;
        const bool held_up = request.contact_within && uptime - last_contact_ > *request.contact_within;
        const auto which = held_up ? std::min(request.reclaim, Exchange::Reclaim::dead) : request.reclaim;
        ExchangeReply reply;
        const std::size_t held = write(tx, request, reply);
        reply.renewed.reserve(request.renewals.size());
        for (const Lease& lease : request.renewals) {
            const QueueRow* queue = tx.find_queue(options_.queues[lease.queue]);
            reply.renewed.push_back(queue && renew(tx, *queue, claimant, lease));
        }
        if (which != Exchange::Reclaim::none) {
            dooms = look_after_active(tx, claimant, which, reply);
        }
        claim_in_turn(tx, claimant, request, held, reply);
        return reply;
    });
    if (committed && dooms) {
        dooms_seen_ = *std::move(dooms);
    }
    if (committed) {
        last_contact_ = uptime;
    }
    return committed;
}

/// Returns how many jobs the worker holds afterwards.
std::size_t SqliteSession::write(Transaction& tx, const Exchange& request, ExchangeReply& reply) const {
    for (const PaceWrite& pace : request.paces) {
        write_pace(tx, pace);
    }
    JobWriter writer(tx, owner_);
    reply.writes = writer.apply(options_.queues, request.writes);
    writer.finish();
    reply.reports = writer.take_reports();
    std::size_t held = request.held;
    for (std::size_t index = 0; index < reply.writes.size() && held > 0; ++index) {
        const WriteStatus status = reply.writes[index];
        if (request.writes[index].settles() &&
            (status == WriteStatus::applied || status == WriteStatus::lost)) {
            --held;
        }
    }
    return held;
}

std::vector<std::int64_t> SqliteSession::look_after_active(Transaction& tx, const Claimant& claimant,
                                                           Exchange::Reclaim which,
                                                           ExchangeReply& reply) const {
    // A queue that is passed over reads zero, which is right if it is destroyed and harmless otherwise.
    std::vector<std::int64_t> dooms(options_.queues.size());
    QueueFinder finder(tx, options_.queues, QueueFinder::Jobs::active);
    for (std::size_t index = 0; index < dooms.size(); ++index) {
        if (QueueRow* queue = finder.find(index)) {
            reclaim(tx, *queue, claimant, file_.peers(), which);
            dooms[index] = queue->dooms;
            if (dooms[index] != dooms_seen_[index]) {
                find_doomed(tx, *queue, index, claimant, reply);
            }
        }
    }
    return dooms;
}

void SqliteSession::claim_in_turn(Transaction& tx, const Claimant& claimant, const Exchange& request,
                                  std::size_t held, ExchangeReply& reply) const {
    const std::size_t free = request.slots - std::min(request.slots, held);
    const std::size_t wanted = std::min(free, limits::jobs_per_commit);
    reply.claims.reserve(std::min(wanted, request.writes.size()));
    const std::size_t queues = options_.queues.size();
    QueueFinder finder(tx, options_.queues, QueueFinder::Jobs::pending);
    for (std::size_t turn = 0; turn < queues && reply.claims.size() < wanted; ++turn) {
        const std::size_t index = (request.first_queue + turn) % queues;
        if (QueueRow* queue = finder.find(index)) {
            claim(tx, *queue, index, claimant, wanted - reply.claims.size(), held == 0, reply);
        }
        if (reply.more || reply.wants_idle_worker || (!reply.claims.empty() && reply.claims.front().alone)) {
            return;
        }
    }
    reply.more = wanted < free && reply.claims.size() == wanted;
}

void SqliteSession::keep_alive(std::span<const Lease> leases) {
    std::ignore = exchange({.renewals = {leases.begin(), leases.end()}});
}

void SqliteSession::wait_for_work(const std::stop_token& stop) {
    file_.peers().wait(channels_, rings_seen_, std::nullopt, stop);
    rings_seen_ = file_.peers().rings(channels_);
}

}  // namespace holdfast::detail::sqlite
