#include "store/redis/session.hpp"

#include <algorithm>

#include "core/catching.hpp"
#include "core/random.hpp"
#include "core/text.hpp"
#include "core/wait.hpp"
#include "store/redis/requests.hpp"
#include "store/redis/tenants.hpp"

namespace holdfast::detail::redis {
namespace {

using namespace std::chrono_literals;

/// A turn's id is "repeat:SCHEDULE:DUE".
std::optional<std::string> schedule_of(std::string_view id) {
    constexpr std::string_view prefix = "repeat:";
    const auto end = id.rfind(':');
    return id.starts_with(prefix) && end > prefix.size()
               ? std::optional<std::string>(id.substr(prefix.size(), end - prefix.size()))
               : std::nullopt;
}

/// What the jobs after a heading have in common. See claims.lua for the format.
Claim read_heading(const Value& described, std::size_t at, Lease lease) {
    Claim claim{.lease = std::move(lease),
                .name = std::string(described[at + 1].text()),
                .options = described[at + 2].optional_text().value_or("{}"),
                .foreign = true};
    if (const Value facts = described[at + 3]; !facts.is_nil()) {
        claim.doom = facts[0].optional_text();
        claim.attempts_made = facts[1].count<std::uint32_t>();
        claim.earlier_attempts = facts[2].count<std::uint32_t>();
        claim.postponements = facts[3].count<std::uint32_t>();
        claim.checkpoint = facts[4].optional_text();
        claim.cursor_version = facts[5].count<std::uint64_t>();
        claim.cursor = facts[6].optional_text();
    }
    const bool linked = claim.options.find(R"("parent")") != std::string::npos ||
                        claim.options.find(R"("de")") != std::string::npos;
    claim.lease.handle = ClaimFacts{claim.attempts_made, linked, described[at + 3].is_nil()}.handle();
    return claim;
}

}  // namespace

void read_claims(const Value& described, const Lease& lease, std::vector<Claim>& claims) {
    claims.reserve(claims.size() + (described.size() / 2));
    Claim heading;
    for (std::size_t at = 0; at < described.size(); at += 2) {
        if (described[at].is_nil()) {
            heading = read_heading(described, at, lease);
            at += 4;
        }
        Claim& claim = claims.emplace_back(heading);
        claim.lease.id = described[at].text();
        claim.data = described[at + 1].text();
        // A job with a custom id can be adopted by a parent at any time. Any other has its links among its
        // options.
        if (!parse_number<std::uint64_t>(claim.lease.id)) {
            ClaimFacts facts = ClaimFacts::of(claim.lease);
            facts.linked = true;
            claim.lease.handle = facts.handle();
            claim.schedule = schedule_of(claim.lease.id);
        }
    }
}

RedisSession::RedisSession(Keyspace& keyspace, SessionOptions options)
    : keyspace_(keyspace), options_(std::move(options)), sequence_{.client = random_id().substr(0, 16)} {
    for (const std::string& queue : options_.queues) {
        keyspace.check_placement(options_.queues.front(), queue, {});
        queue_keys_.push_back(keyspace.queue_keys(queue));
    }
}

RedisSession::~RedisSession() {
    // If Redis is not answering, the saved reply is left to expire.
    if (answered_ && sequence_.number > 0) {
        const std::string key = sequence_.reply_key(queue_keys_.front());
        Link::Try attempt{.deadline = std::chrono::steady_clock::now() + 200ms};
        std::ignore =
            keyspace_.link.try_once(keyspace_.link.slot_of(key), {"PEXPIRE", key, "60000"}, attempt);
    }
}

void RedisSession::describe(ScriptCall& call, const Exchange& request) {
    boost::json::object& out = call.request;
    const Requester worker{sequence_.client, queue_keys_};
    std::string in_turn;
    for (std::size_t turn = 0; turn < queue_keys_.size(); ++turn) {
        in_turn.append(queue_keys_[(request.first_queue + turn) % queue_keys_.size()]).push_back('\0');
    }
    call.add_text(in_turn);
    sequence_.stamp(call, queue_keys_.front(), 24h);
    out["lease"] = std::to_string(options_.lease.count());
    out["cursors"] = keyspace_.cursors_key("");
    out["token"] = worker.token_text(sequence_.number);

    out["slots"] = request.slots;
    out["held"] = request.held;
    out["most"] = batch_size();

    if (options_.alone_after_crashes) {
        out["alone_after"] = *options_.alone_after_crashes;
    }
    if (options_.metric_minutes > 0) {
        out["metric_minutes"] = options_.metric_minutes;
    }
    if (request.reclaim != Exchange::Reclaim::none) {
        out["upkeep"] = true;
        out["client"] = sequence_.client;
    }
    if (woken_.exchange(false) || out.contains("upkeep")) {
        out["woken"] = true;
    }
    if (has_spawned_) {
        out["spawns"] = true;
    }
    if (request.reclaim == Exchange::Reclaim::expired) {
        out["reclaim_round"] = reclaim_round_++;
        out["crashed_reason"] = crashed_reason;
        if (request.contact_within) {
            out["contact_within"] = request.contact_within->count();
        }
    }
    put_paces(call, request.paces);
    put_writes(keyspace_, call, worker, request.writes);
    put_renewals(call, worker, request.renewals);
}

Result<ExchangeReply> RedisSession::exchange(const Exchange& request) {
    return catching([&] {
        sequence_.number += std::exchange(answered_, false) ? 1U : 0U;
        const bool has_changes = std::ranges::any_of(
            request.writes, [](const JobWrite& write) { return write.changes.has_value(); });
        has_spawned_ = has_spawned_ || std::ranges::any_of(request.writes, [](const JobWrite& write) {
                           return write.changes && write.changes->spawns();
                       });
        QueueCall call(keyspace_, "exchange", request.grows() ? Effect::grows : Effect::changes,
                       options_.queues.front());
        describe(call, request);

        // A handler goes on from a checkpoint as from a fact, so the jobs that came with it must outlive a
        // failover.
        Link::Try attempt{.replicate = has_changes};
        ExchangeReply reply = read_reply(keyspace_.link.try_once(call, attempt).value(), request.first_queue);
        if (reply.writes.size() != request.writes.size() || reply.renewed.size() != request.renewals.size()) {
            throw BadResult(Error::permanent("Redis answered another request than the one that was sent"));
        }
        answered_ = true;
        return reply;
    });
}

void RedisSession::keep_alive(std::span<const Lease> leases) {
    for (std::size_t first = 0; first < leases.size(); first += batch_size()) {
        QueueCall call(keyspace_, "keep_alive", Effect::changes, options_.queues.front());
        call.request["lease"] = std::to_string(options_.lease.count());
        put_renewals(call, {sequence_.client, queue_keys_},
                     leases.subspan(first, std::min(batch_size(), leases.size() - first)));
        if (Link::Try attempt; !keyspace_.link.try_once(call, attempt)) {
            return;
        }
    }
}

ExchangeReply RedisSession::read_reply(const Value& reply, std::size_t first_queue) const {
    const auto queue_at = [&](const Value& turn) {
        return (first_queue + turn.count<std::size_t>()) % queue_keys_.size();
    };
    ExchangeReply read{.more = reply[4].number() == 1};
    for (const char status : reply[0].text()) {
        read.writes.push_back(static_cast<WriteStatus>(status - '0'));
    }
    for (const char renewed : reply[1].text()) {
        read.renewed.push_back(renewed == '1');
    }
    for (std::size_t index = 0; index < reply[2].size(); ++index) {
        read_claims(reply[2][index][1], {.queue = queue_at(reply[2][index][0]), .token = sequence_.number},
                    read.claims);
    }
    if (!read.claims.empty()) {
        read.claims.front().alone = reply[5].number() == 1;
    }
    for (std::size_t index = 0; index < reply[3].size(); ++index) {
        const Value doomed = reply[3][index];
        read.doomed.push_back({.queue = queue_at(doomed[0]),
                               .id = std::string(doomed[1].text()),
                               .token = doomed[2].count<std::uint64_t>()});
    }
    if (!reply[6].is_nil()) {
        read.next_due = Duration{reply[6].number()};
    }
    if (!reply[7].is_nil()) {
        read.wants_idle_worker = queue_at(reply[7]);
    }
    for (std::size_t index = 0; index < reply[8].size(); ++index) {
        read.reports.push_back(read_pace_report(reply[8][index]));
    }
    return read;
}

bool RedisSession::pop_marker(const std::stop_token& stop) {
    Link& link = keyspace_.link;
    if (!watch_) {
        watch_ = link.nodes().connect(link.slot_of(queue_keys_.front()), link.patience(), stop);
        // BullMQ lists a queue's workers by this name. A server that has no CLIENT refuses it, which does no
        // harm.
        watch_->send(Words{"CLIENT", "SETNAME", keyspace_.prefix() + ':' + to_base64(options_.queues.front())}
                         .command(),
                     link.patience(), stop);
        std::ignore = watch_->receive(link.patience(), stop);
    }
    Words pop{"BZPOPMIN"};
    for (const std::string& queue : queue_keys_) {
        pop.add(queue + "marker");
    }
    watch_->send(pop.add("5").command(), link.patience(), stop);
    const Reply marker = watch_->receive(link.patience() + 5s, stop);
    if (marker.error()) {
        throw BadResult(Error::transient(std::string(*marker.error())));
    }
    woken_ = woken_ || !marker.is_nil();
    return !marker.is_nil();
}

void RedisSession::wait_for_work(const std::stop_token& stop) {
    // The worker's own calls report an outage, and look for work while this cannot.
    for (Result<bool> popped = false; popped != true && !stop.stop_requested();) {
        popped = catching([&] { return pop_marker(stop); });
        if (!popped) {
            watch_.reset();
            sleep_unless_stopped(Backoff{.delay = 500ms, .jitter = 0.5}.after(1, random_fraction()), stop);
        }
    }
}

}  // namespace holdfast::detail::redis
