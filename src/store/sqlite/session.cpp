#include "store/sqlite/session.hpp"

#include <algorithm>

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
    std::vector<std::int64_t> dooms = dooms_seen_;
    Duration uptime{};
    auto committed = file_.write([&](Transaction& tx) {
        if (request.grows()) {
            file_.require_room(tx);
        }
        uptime = tx.uptime;
        const bool held_up = request.contact_within && uptime - last_contact_ > *request.contact_within;
        const auto which = held_up ? std::min(request.reclaim, Exchange::Reclaim::dead) : request.reclaim;
        Queues queues;
        for (const std::string& name : options_.queues) {
            queues.push_back(tx.find_queue(name));
        }
        ExchangeReply reply;
        const std::size_t held = write(tx, queues, claimant, request, reply);
        for (const Lease& lease : request.renewals) {
            reply.renewed.push_back(queues[lease.queue] && renew(tx, *queues[lease.queue], claimant, lease));
        }
        for (std::size_t index = 0; index < queues.size(); ++index) {
            // A follow-up may just have made the queue.
            QueueRow* queue = queues[index] = tx.find_queue(options_.queues[index]);
            if (queue && which != Exchange::Reclaim::none && queue->count(JobState::active) > 0) {
                reclaim(tx, *queue, claimant, file_.peers(), which);
            }
            const std::int64_t count = queue ? queue->dooms : 0;
            if (which != Exchange::Reclaim::none && std::exchange(dooms[index], count) != count && queue) {
                find_doomed(tx, *queue, index, claimant, reply);
            }
        }
        claim_in_turn(tx, queues, claimant, request, held, reply);
        return reply;
    });
    if (committed) {
        dooms_seen_ = std::move(dooms);
        last_contact_ = uptime;
    }
    return committed;
}

/// Returns how many jobs the worker holds afterwards.
std::size_t SqliteSession::write(Transaction& tx, const Queues& queues, const Claimant& claimant,
                                 const Exchange& request, ExchangeReply& reply) {
    std::size_t held = request.held;
    for (const PaceWrite& pace : request.paces) {
        write_pace(tx, pace);
    }
    if (!request.writes.empty()) {
        const auto tenant_of = [](const JobWrite& write) { return write.lease.tenant_handle; };
        const auto [first, last] = std::ranges::minmax_element(request.writes, {}, tenant_of);
        tx.tenants.read_ahead(tenant_of(*first), tenant_of(*last), request.writes.size());
    }
    JobWriter writer(tx, claimant.owner);
    reply.writes.reserve(request.writes.size());
    for (const JobWrite& write : request.writes) {
        QueueRow* queue = queues[write.lease.queue];
        const WriteStatus status =
            reply.writes.emplace_back(queue ? writer.apply(*queue, write) : WriteStatus::lost);
        if (held > 0 && write.settles() && (status == WriteStatus::applied || status == WriteStatus::lost)) {
            --held;
        }
    }
    writer.finish();
    reply.reports = writer.take_reports();
    return held;
}

void SqliteSession::claim_in_turn(Transaction& tx, const Queues& queues, const Claimant& claimant,
                                  const Exchange& request, std::size_t held, ExchangeReply& reply) {
    const std::size_t free = request.slots - std::min(request.slots, held);
    const std::size_t wanted = std::min(free, limits::jobs_per_commit);
    reply.claims.reserve(std::min(wanted, request.writes.size()));
    for (std::size_t turn = 0; turn < queues.size() && reply.claims.size() < wanted; ++turn) {
        const std::size_t index = (request.first_queue + turn) % queues.size();
        if (queues[index]) {
            claim(tx, *queues[index], index, claimant, wanted - reply.claims.size(), held == 0, reply);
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
