#pragma once

// An idempotency key's row, and the rules that decide what it means.

#include <holdfast/postgres/idempotency.hpp>

namespace holdfast::postgres {

struct KeyRecord {
    /// A lease that has run out reads `unknown`.
    KeyState state = KeyState::started;
    std::string request_hash{};
    std::string owner{};
    /// For `completed` and `failed_final`.
    Result<http::Response> reply{};
};

struct KeyLookup {
    /// No other transaction is at work on the key, and none can be until this one ends.
    bool locked = false;
    /// Nothing if the key is unused or has expired.
    std::optional<KeyRecord> record{};
    /// There is certainly no row, not even an expired one.
    bool is_new = false;
};

/// The key in an `Idempotency-Key` header. The draft asks for a quoted string. Many clients send the key
/// bare, which names the same key.
[[nodiscard]] std::optional<std::string> unquote_key(std::string_view value);
[[nodiscard]] Result<> validate_key(const IdempotencyKey& key);

/// Takes no lock.
[[nodiscard]] Result<KeyLookup> read_key(Transaction& transaction, const IdempotencyKey& key);
/// Tries the key's lock, or waits for it, and reads the key.
[[nodiscard]] Result<KeyLookup> look_up_key(Transaction& transaction, const IdempotencyKey& key, bool wait);
/// Adds the write to the transaction's next flight. The key must be locked.
[[nodiscard]] Result<> write_key(Transaction& transaction, const IdempotencyKey& key, const KeyLookup& lookup,
                                 const KeyRecord& record, Duration lease = {});

/// The earlier answer, or an error that says why the command may not run, or else nothing: it is to run.
[[nodiscard]] Result<std::optional<Answer>> judge_repeat(const KeyLookup& lookup,
                                                         std::string_view request_hash,
                                                         bool takes_over_unknown);

/// The state that a command's reply leads to.
[[nodiscard]] KeyState state_after(const Result<http::Response>& reply, bool leased);

/// `reply`, or a final error in place of a response that cannot be stored.
[[nodiscard]] Result<http::Response> storable(Result<http::Response> reply);

/// The refusals of a repeat, which the HTTP adapter tells from a command's own errors.
[[nodiscard]] Error still_running_error();
[[nodiscard]] Error other_request_error();

}  // namespace holdfast::postgres
