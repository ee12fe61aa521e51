#include "postgres/key_record.hpp"

#include <algorithm>
#include <array>

#include "core/range.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "postgres/errors.hpp"
#include "postgres/transaction_state.hpp"

namespace holdfast::postgres {
namespace {

constexpr auto key_state_names =
    std::to_array<std::string_view>({"started", "completed", "failed_retryable", "failed_final", "unknown"});

/// Names and values, each ended by a newline, which neither can hold.
std::string pack_headers(const http::Headers& headers) {
    std::string packed;
    for (const http::Header& header : headers) {
        packed += header.name + '\n' + header.value + '\n';
    }
    return packed;
}

http::Headers unpack_headers(std::string_view packed) {
    const std::vector<std::string_view> pieces = split(packed, '\n');
    http::Headers headers;
    for (std::size_t index = 0; index + 1 < pieces.size(); index += 2) {
        headers.push_back({std::string(pieces[index]), std::string(pieces[index + 1])});
    }
    return headers;
}

KeyRecord key_record_of(const Row& row) {
    const auto* name = std::ranges::find(key_state_names, row.text(0));
    KeyRecord record{.state = name == key_state_names.end()
                                  ? KeyState::unknown
                                  : static_cast<KeyState>(name - key_state_names.begin()),
                     .request_hash = row.bytes(1),
                     .owner = row.text(2)};
    if (!row.is_null(3)) {
        record.reply = http::Response{.status = static_cast<int>(row.integer(3)),
                                      .headers = unpack_headers(row.bytes(4)),
                                      .body = row.bytes(5)};
    } else if (!row.is_null(6)) {
        record.reply = fail({.kind = static_cast<ErrorKind>(row.integer(6)),
                             .message = row.bytes(5),
                             .code = static_cast<ErrorCode>(row.integer(7))});
    }
    return record;
}

}  // namespace

std::string_view to_string(KeyState state) {
    return key_state_names.at(static_cast<std::size_t>(state));
}

Result<> validate_key(const IdempotencyKey& key) {
    HOLDFAST_TRY(validate_name("the idempotency key", key.key, true));
    HOLDFAST_TRY(validate_name("the tenant", key.tenant));
    return validate_timeout("keep", key.keep);
}

Result<KeyLookup> read_key(Transaction& transaction, const IdempotencyKey& key) {
    const Rows found = HOLDFAST_TRY(transaction.query(R"sql(
        select case when expires_at < clock_timestamp() then null
                    when lease_until < clock_timestamp() then 'unknown' else state end,
               request_hash, owner, status, headers, body, error_kind, error_code
        from holdfast.idempotency where tenant = $1 and key = $2)sql",
                                                      {key.tenant, key.key}));
    if (found.empty() || found[0].is_null(0)) {
        return KeyLookup{.is_new = found.empty() && transaction.state().sees_newest()};
    }
    return KeyLookup{.record = key_record_of(found[0])};
}

Result<KeyLookup> look_up_key(Transaction& transaction, const IdempotencyKey& key, bool wait) {
    // The read is a statement of its own, so that it sees what the lock's last holder committed.
    const auto on_lock = [&](std::string_view call) -> Statement {
        return {std::string(call) + "(hashtextextended($2, hashtextextended($1, 7210002)))",
                {key.tenant, key.key}};
    };
    TransactionState& state = transaction.state();
    HOLDFAST_TRY(wait ? state.add(on_lock("select true from pg_advisory_xact_lock"))
                      : state.add_instant(on_lock("select pg_try_advisory_xact_lock")));
    KeyLookup lookup = HOLDFAST_TRY(read_key(transaction, key));
    lookup.locked = state.earlier_rows()[0].boolean(0);
    return lookup;
}

Result<> write_key(Transaction& transaction, const IdempotencyKey& key, const KeyLookup& lookup,
                   const KeyRecord& record, Duration lease) {
    const bool is_open = record.state == KeyState::started || record.state == KeyState::unknown;
    const bool has_reply = record.state == KeyState::completed || record.state == KeyState::failed_final;
    Parameters values{key.tenant,
                      key.key,
                      Bytes{record.request_hash},
                      to_string(record.state),
                      record.owner,
                      is_open ? Value(lease) : std::nullopt,
                      is_open ? std::nullopt : Value(key.keep)};
    if (has_reply && record.reply) {
        values.insert(values.end(), {record.reply->status, Bytes{pack_headers(record.reply->headers)},
                                     Bytes{record.reply->body}});
    } else if (has_reply) {
        const Error& error = record.reply.error();
        values.insert(values.end(), {std::nullopt, std::nullopt, Bytes{error.message},
                                     static_cast<int>(error.kind), static_cast<int>(error.code)});
    }
    values.resize(12, std::nullopt);
    std::string sql = R"sql(
        insert into holdfast.idempotency (tenant, key, request_hash, state, owner, lease_until, expires_at,
                                          status, headers, body, error_kind, error_code)
        values ($1, $2, $3, $4, $5, clock_timestamp() + $6::interval, clock_timestamp() + $7::interval,
                $8, $9, $10, $11, $12))sql";
    if (!lookup.is_new) {
        // Under a snapshot that hides a newer row, the conflict is a serialization failure.
        sql += R"sql(
        on conflict (tenant, key) do update
        set (request_hash, state, owner, lease_until, expires_at, status, headers, body, error_kind,
             error_code) = ($3, $4, $5, excluded.lease_until, excluded.expires_at, $8, $9, $10, $11, $12))sql";
    }
    return transaction.state().add({std::move(sql), std::move(values)});
}

Error still_running_error() {
    return {.kind = ErrorKind::throttled,
            .message = "a request with this idempotency key is still running",
            .code = ErrorCode::conflict,
            .retry_after = std::chrono::seconds{1}};
}

Error other_request_error() {
    return Error::conflict("this idempotency key was used for another request");
}

Result<std::optional<Answer>> judge_repeat(const KeyLookup& lookup, std::string_view request_hash,
                                           bool takes_over_unknown) {
    const std::optional<KeyRecord>& record = lookup.record;
    if (record && record->request_hash != request_hash) {
        return fail(other_request_error());
    }
    const KeyState state = record ? record->state : KeyState::failed_retryable;
    if (state == KeyState::completed || state == KeyState::failed_final) {
        return Answer{.reply = record->reply, .replayed = true};
    }
    if (state == KeyState::unknown && !takes_over_unknown) {
        return fail(Error::unknown_outcome(
            "it is not known whether the first request with this idempotency key took effect"));
    }
    if (state == KeyState::started || !lookup.locked) {
        return fail(still_running_error());
    }
    return std::nullopt;
}

KeyState state_after(const Result<http::Response>& reply, bool leased) {
    if (reply) {
        if (reply->status == 429 || reply->status == 503) {
            return KeyState::failed_retryable;
        }
        return reply->status < 400 ? KeyState::completed : KeyState::failed_final;
    }
    const Error& error = reply.error();
    if (error.kind == ErrorKind::permanent || error.kind == ErrorKind::rejected) {
        return KeyState::failed_final;
    }
    const bool may_have_happened = error.kind == ErrorKind::unknown_outcome ||
                                   error.kind == ErrorKind::cancelled ||
                                   (error.kind == ErrorKind::transient && error.code == ErrorCode::timed_out);
    return leased && may_have_happened ? KeyState::unknown : KeyState::failed_retryable;
}

Result<http::Response> storable(Result<http::Response> reply) {
    if (reply && reply->body.size() > (std::size_t{16} << 20)) {
        return fail(Error::permanent("the command's response is over the limit of 16MiB"));
    }
    if (const Result<> valid = reply ? http::validate_headers(reply->headers) : Result<>(); !valid) {
        return fail(Error::permanent(valid.error().message).within("the command's response"));
    }
    return reply;
}

}  // namespace holdfast::postgres
