#include "core/random.hpp"
#include "core/range.hpp"
#include "core/thrown.hpp"
#include "core/try.hpp"
#include "http/digest.hpp"
#include "postgres/cleaning.hpp"
#include "postgres/errors.hpp"
#include "postgres/key_record.hpp"
#include "postgres/pool_state.hpp"
#include "postgres/transaction_state.hpp"

namespace holdfast::postgres {
namespace {

/// What `work` returns or throws. A plain exception is an error of this kind.
template <class Work>
auto returned_or_thrown(ErrorKind kind, Work work) -> decltype(work()) {
    try {
        return work();
    } catch (...) {
        return fail(error_of_throw(kind));
    }
}

Result<Answer> counted(const Pool& pool, Result<Answer> answer, const Deadline& deadline) {
    std::string_view outcome = "failed";
    if (answer) {
        outcome = answer->replayed ? "replayed" : "ran";
        clean_up_if_due(pool, deadline);
    } else if (answer.error().code == ErrorCode::conflict) {
        outcome = answer.error().kind == ErrorKind::throttled ? "still_running" : "other_request";
    } else if (answer.error().kind == ErrorKind::unknown_outcome) {
        outcome = "unknown";
    }
    pool.state()
        .counter("holdfast_postgres_idempotent_calls_total", "Calls with an idempotency key", "outcome",
                 outcome)
        .add();
    return answer;
}

/// One call of `run_leased`.
class LeasedRun {
public:
    LeasedRun(const Pool& pool, const IdempotencyKey& key, const LeaseOptions& options)
        : pool_(pool),
          key_(key),
          options_(options),
          mine_{.request_hash = http::sha256(key.request), .owner = random_id()} {}

    Result<Answer> run(const LeasedCommand& command) {
        if (std::optional<Answer> earlier = HOLDFAST_TRY(claim())) {
            return *std::move(earlier);
        }
        if (was_unknown_ && options_.reconcile) {
            auto found =
                returned_or_thrown(ErrorKind::unknown_outcome, [&] { return options_.reconcile(lease_); });
            if (!found) {
                return finish(fail(Error::unknown_outcome(found.error().message).within("reconciling")),
                              false);
            }
            if (*found) {
                return finish(storable(**std::move(found)), true);
            }
        }
        if (lease_.expired()) {
            // The key may be another run's by now.
            return finish(fail(Error::transient("the lease ran out before the command began")), false);
        }
        return finish(
            storable(returned_or_thrown(ErrorKind::unknown_outcome, [&] { return command(lease_); })), false);
    }

private:
    /// Commits `started`, unless there is an answer already.
    Result<std::optional<Answer>> claim() {
        // Begun before the server's, so that it ends first.
        lease_ = Deadline::after(std::min(options_.lease, options_.deadline.left()));
        bool was_sent = false;
        auto earlier = pool_.transact(
            [&](Transaction& transaction) -> Result<std::optional<Answer>> {
                // After a lost COMMIT, the lock's holder may be this run's own first try.
                const KeyLookup lookup = HOLDFAST_TRY(look_up_key(transaction, key_, was_sent));
                if (lookup.record && lookup.record->owner == mine_.owner) {
                    return std::nullopt;
                }
                const bool takes_over = options_.idempotent || options_.reconcile;
                auto answer = HOLDFAST_TRY(judge_repeat(lookup, mine_.request_hash, takes_over));
                if (!answer) {
                    was_unknown_ = lookup.record && lookup.record->state == KeyState::unknown;
                    was_sent = true;
                    HOLDFAST_TRY(write_key(transaction, key_, lookup, mine_, options_.lease));
                }
                return answer;
            },
            {.deadline = lease_, .idempotent = true});
        return was_sent ? std::move(earlier).map_error(safe_to_repeat) : std::move(earlier);
    }

    Result<Answer> finish(Result<http::Response> reply, bool replayed) {
        mine_.state = state_after(reply, true);
        if (was_unknown_ && !options_.reconcile && mine_.state == KeyState::failed_retryable) {
            // That this run did nothing says nothing of the one before it.
            mine_.state = KeyState::unknown;
        }
        mine_.reply = std::move(reply);
        const auto stored = pool_.transact(
            [&](Transaction& transaction) -> Result<bool> {
                const KeyLookup lookup = HOLDFAST_TRY(look_up_key(transaction, key_, true));
                if (!lookup.record || lookup.record->owner != mine_.owner) {
                    return false;
                }
                HOLDFAST_TRY(write_key(transaction, key_, lookup, mine_));
                return true;
            },
            // What has happened is worth a second past the caller's deadline.
            {.deadline = Deadline::after(std::max(options_.deadline.left(), Duration{1000})),
             .idempotent = true});
        if (!stored) {
            return fail(Error::unknown_outcome(stored.error().message).within("the answer was not stored"));
        }
        if (!*stored) {
            return fail(
                Error::unknown_outcome("the command outlasted its lease, and its key was taken over"));
        }
        if (!mine_.reply && state_after(mine_.reply, true) != KeyState::failed_final) {
            Error error = std::move(mine_.reply).error();
            if (mine_.state == KeyState::unknown && !options_.idempotent) {
                error.kind = ErrorKind::unknown_outcome;
            }
            return fail(std::move(error));
        }
        return Answer{.reply = std::move(mine_.reply), .replayed = replayed};
    }

    const Pool& pool_;
    const IdempotencyKey& key_;
    const LeaseOptions& options_;
    KeyRecord mine_;
    Deadline lease_;
    bool was_unknown_ = false;
};

}  // namespace

Result<Answer> run_once(Transaction& transaction, const IdempotencyKey& key, const Command& command) {
    HOLDFAST_TRY(validate_key(key));
    KeyRecord record{.request_hash = http::sha256(key.request)};
    const KeyLookup lookup = HOLDFAST_TRY(look_up_key(transaction, key, false));
    if (std::optional<Answer> earlier = HOLDFAST_TRY(judge_repeat(lookup, record.request_hash, false))) {
        return *std::move(earlier);
    }

    TransactionState& state = transaction.state();
    state.set_savepoint();
    record.reply = storable(returned_or_thrown(ErrorKind::transient, [&] { return command(transaction); }));
    if (state_after(record.reply, false) == KeyState::completed) {
        if (const Result<> kept = state.keep_since_savepoint(); !kept) {
            record.reply = fail(kept.error());
        }
    }
    if (!state.bad_luck().empty()) {
        // Whatever the command made of that, it is no answer: the whole transaction must run again.
        return fail(*state.doom());
    }
    if (state.doom() && state.doom()->kind == ErrorKind::transient) {
        record.reply = fail(*state.doom());
    }
    record.state = state_after(record.reply, false);
    if (record.state != KeyState::completed) {
        HOLDFAST_TRY(state.undo_since_savepoint());
    }
    if (record.state != KeyState::failed_retryable) {
        HOLDFAST_TRY(write_key(transaction, key, lookup, record));
    } else if (!record.reply) {
        return fail(std::move(record.reply).error());
    }
    if (state.is_borrowed()) {
        HOLDFAST_TRY(state.flush());
    }
    return Answer{.reply = std::move(record.reply)};
}

Result<Answer> run_once(const Pool& pool, const IdempotencyKey& key, const Command& command,
                        TransactionOptions options) {
    options.idempotent = true;
    bool has_run = false;
    Result<Answer> answer = pool.transact(
        [&](Transaction& transaction) {
            Result<Answer> result = run_once(transaction, key, command);
            has_run = has_run || result;
            return result;
        },
        options);
    return counted(pool, has_run ? std::move(answer).map_error(safe_to_repeat) : std::move(answer),
                   options.deadline);
}

Result<Answer> run_leased(const Pool& pool, const IdempotencyKey& key, const LeasedCommand& command,
                          const LeaseOptions& options) {
    HOLDFAST_TRY(validate_key(key));
    HOLDFAST_TRY(validate_timeout("lease", options.lease));
    if (in_transaction()) {
        return fail(Error::invalid_input("work that leaves the database cannot run inside a transaction"));
    }
    return counted(pool, LeasedRun(pool, key, options).run(command), options.deadline);
}

Result<std::optional<KeyState>> key_state(const Pool& pool, std::string_view tenant, std::string_view key) {
    const IdempotencyKey named{.tenant = tenant, .key = key};
    HOLDFAST_TRY(validate_key(named));
    const KeyLookup lookup = HOLDFAST_TRY(pool.transact(
        [&](Transaction& transaction) { return read_key(transaction, named); }, {.read_only = true}));
    return lookup.record ? std::optional(lookup.record->state) : std::nullopt;
}

Result<std::vector<UnknownKey>> list_unknown_keys(const Pool& pool, const UnknownKey& after) {
    // Materialized, so that the few open keys are found by their expiry and not by a walk through all keys.
    const Rows rows = HOLDFAST_TRY(pool.query(R"sql(
        with open as materialized (
            select tenant, key, lease_until from holdfast.idempotency where expires_at is null)
        select tenant, key, (date_part('epoch', lease_until) * 1000)::bigint from open
        where lease_until < now() and (tenant, key) > ($1, $2) order by tenant, key limit 1000)sql",
                                              {after.tenant, after.key}, {.read_only = true}));
    std::vector<UnknownKey> keys;
    keys.reserve(rows.size());
    for (const Row& row : rows) {
        keys.push_back(
            {.tenant = row.text(0), .key = row.text(1), .since = WallTime{Duration{row.integer(2)}}});
    }
    return keys;
}

Result<> resolve_key(const Pool& pool, const IdempotencyKey& key,
                     const std::optional<http::Response>& response) {
    HOLDFAST_TRY(validate_key(key));
    KeyRecord resolved{.state = KeyState::failed_retryable};
    if (response) {
        resolved.reply = HOLDFAST_TRY(storable(*response));
        resolved.state = state_after(resolved.reply, true);
        if (response->status < 200 || response->status > 599 ||
            resolved.state == KeyState::failed_retryable) {
            return fail(
                Error::invalid_input("the status must be from 200 to 599, and not 429 or 503, after which "
                                     "the command runs again"));
        }
    }
    return pool.transact([&](Transaction& transaction) -> Result<> {
        const KeyLookup lookup = HOLDFAST_TRY(look_up_key(transaction, key, true));
        if (!lookup.record) {
            return fail(Error::not_found("there is no such idempotency key"));
        }
        if (lookup.record->state != KeyState::unknown) {
            return fail(Error::conflict(
                fmt::format("the idempotency key is {}, not unknown", to_string(lookup.record->state))));
        }
        resolved.request_hash = lookup.record->request_hash;
        return write_key(transaction, key, lookup, resolved);
    });
}

}  // namespace holdfast::postgres
