#include "store/redis/link.hpp"

#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include <holdfast/core/deadline.hpp>

#include "core/random.hpp"
#include "core/text.hpp"

namespace holdfast::detail::redis {
namespace {

using namespace std::chrono_literals;

constexpr Backoff reconnect_backoff{
    .kind = Backoff::Kind::exponential, .delay = 5ms, .jitter = 0.5, .cap = 400ms};

bool begins_with_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, text.substr(0, text.find(' '))) != words.end();
}

/// The server is no longer the one for this call.
bool sends_elsewhere(std::string_view refusal) {
    return begins_with_one_of(refusal,
                              {"MOVED", "READONLY", "MASTERDOWN", "UNBLOCKED", "CLUSTERDOWN", "NOAUTH"});
}

/// Redis gives all of these before it has run anything.
Error refusal_error(std::string_view refusal) {
    if (refusal.starts_with("OOM ")) {
        return {.message = "it is out of memory; raise maxmemory, or remove finished jobs",
                .code = ErrorCode::store_full};
    }
    // A script's keys could be on either node while their slot moves, so ASK is not followed but waited out.
    if (begins_with_one_of(refusal, {"ASK", "TRYAGAIN"})) {
        return Error::transient("the queue's slot is moving to another node");
    }
    if (sends_elsewhere(refusal) ||
        begins_with_one_of(refusal, {"LOADING", "BUSY", "NOREPLICAS", "MISCONF"})) {
        return Error::transient(printable(refusal));
    }
    return Error::permanent(printable(refusal, 400));
}

Duration time_until(SteadyTime deadline) {
    return Deadline(deadline, Clock::system()).left();
}

}  // namespace

std::string Sequence::reply_key(const std::string& queue) const {
    // BullMQ's search for orphans passes over what is under `meta:`.
    return fmt::format("{}meta:holdfast:reply:{}", queue, client);
}

void Sequence::stamp(ScriptCall& call, const std::string& queue, Duration keep) const {
    call.request["once"] = {
        {"key", reply_key(queue)}, {"number", number}, {"keep", std::to_string(keep.count())}};
}

Duration Link::patience() const {
    return std::clamp<Duration>(nodes_.settings().timeout * 3 / 10, 50ms, 1min);
}

Duration Link::patience_for(const Try& attempt) const {
    return std::clamp<Duration>(time_until(attempt.deadline), 1ms, patience());
}

Result<> Link::check_settings() {
    try {
        nodes_.give_back(nodes_.connect(0, std::min<Duration>(patience(), 1s), {}));
        has_connected_ = true;
    } catch (const BadResult& failure) {
        if (failure.error().kind != ErrorKind::transient) {
            return fail(failure.error());
        }
    }
    return {};
}

Reply Link::converse(Connection& connection, Request request, Try& attempt) const {
    const Duration patience = patience_for(attempt);
    const auto ask = [&](const Command& command, Duration blocks) {
        connection.send(command, patience, {});
        return connection.receive(patience + blocks, {});
    };
    const bool was_unsure = std::exchange(attempt.unsure, true);
    const auto* const* script = std::get_if<const ScriptCall*>(&request);
    Reply reply =
        ask(script ? (*script)->command(false) : std::get<const Words*>(request)->command(), attempt.blocks);
    if (script && reply.error().value_or("").starts_with("NOSCRIPT")) {
        reply = ask((*script)->command(true), {});
    }
    const std::uint32_t replicas = nodes_.settings().replicas;
    if (reply.error()) {
        attempt.unsure = was_unsure;
    } else if (attempt.replicate && replicas > 0) {
        const Duration limit = std::min<Duration>(patience, 1s);
        const Reply reached =
            ask(Words{"WAIT", std::to_string(replicas), std::to_string(limit.count())}.command(), limit);
        if (reached.error() || reached.number() < replicas) {
            throw BadResult(Error{.message = reached.error() ? printable(*reached.error())
                                                             : fmt::format("{} of {} replicas have the write",
                                                                           reached.number(), replicas),
                                  .code = ErrorCode::overloaded});
        }
    }
    return reply;
}

Result<Reply> Link::try_request(Slot slot, Request request, Try& attempt) {
    std::unique_ptr<Connection> connection;
    try {
        connection = nodes_.take(slot, patience_for(attempt), {});
        has_connected_ = true;
        Reply reply = converse(*connection, request, attempt);
        const auto refusal = reply.error();
        if (refusal && sends_elsewhere(*refusal)) {
            throw BadResult(refusal_error(*refusal));
        }
        Result<Reply> outcome =
            refusal ? fail(refusal_error(*refusal).within("Redis at " + connection->address().text()))
                    : Result<Reply>(std::move(reply));
        nodes_.give_back(std::move(connection));
        return outcome;
    } catch (const BadResult& failure) {
        Error error = failure.error();
        if (connection) {
            nodes_.forget(connection->address());
            error = error.within("Redis at " + connection->address().text());
        }
        // Settings that have worked may work again, as when a password is being rotated.
        return fail(has_connected_ && error.kind != ErrorKind::transient ? Error::transient(error.message)
                                                                         : error);
    }
}

Result<Reply> Link::try_once(const ScriptCall& call, Try& attempt) {
    return try_request(slot_of(call.key), &call, attempt);
}

Result<Reply> Link::persist(Slot slot, Request request, Try& attempt) {
    for (std::uint64_t failures = 1;; ++failures) {
        auto reply = try_request(slot, request, attempt);
        // A try with next to no time would only leave its outcome in doubt.
        const Duration spare = time_until(attempt.deadline) - 20ms;
        if (reply || reply.error().kind != ErrorKind::transient) {
            return reply;
        }
        if (spare <= 0ms) {
            std::this_thread::sleep_until(attempt.deadline);
            return reply;
        }
        std::this_thread::sleep_for(std::min(reconnect_backoff.after(failures, random_fraction()), spare));
    }
}

Reply Link::run(const ScriptCall& call) {
    // A reader that has never got through probably has the wrong address, and should hear so at once.
    Try attempt{
        .replicate = call.effect != Effect::reads,
        .deadline = std::chrono::steady_clock::now() + (has_connected_ ? nodes_.settings().timeout : 200ms)};
    return persist(slot_of(call.key), &call, attempt).value();
}

Reply Link::run(Slot slot, const Words& command, Duration blocks) {
    Try attempt{
        .blocks = blocks,
        .deadline = std::chrono::steady_clock::now() + (has_connected_ ? nodes_.settings().timeout : 200ms)};
    return persist(slot, &command, attempt).value();
}

Reply Link::run_once(ScriptCall& call, const std::string& queue, std::optional<SteadyTime> deadline) {
    const Duration timeout = nodes_.settings().timeout;
    Sequence sequence = [this] {
        const Lock lock(mutex_);
        if (spare_sequences_.empty()) {
            return Sequence{.client = random_id().substr(0, 20)};
        }
        Sequence spare = std::move(spare_sequences_.back());
        spare_sequences_.pop_back();
        return spare;
    }();
    ++sequence.number;
    // It outlasts this call's tries, and a copy of the request that is held up in the network.
    sequence.stamp(call, queue, timeout + 10min);
    Try attempt{.replicate = true, .deadline = deadline.value_or(std::chrono::steady_clock::now() + timeout)};
    auto reply = persist(slot_of(call.key), &call, attempt);
    {
        const Lock lock(mutex_);
        spare_sequences_.push_back(std::move(sequence));
    }
    if (!reply && reply.error().kind == ErrorKind::transient) {
        Error& error = reply.error();
        error.kind = attempt.unsure ? ErrorKind::unknown_outcome : ErrorKind::transient;
        error.code = error.code == ErrorCode::other ? ErrorCode::timed_out : error.code;
        error.message += attempt.unsure ? "; the change may have been stored" : "; nothing was stored";
    }
    return std::move(reply).value();
}

}  // namespace holdfast::detail::redis
