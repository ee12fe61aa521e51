#pragma once

// Commands that take effect once for each key, however often they are sent.
//
// What a command returns decides what a repeat gets:
//
// | It returns                                  | State              | A repeat                 |
// |---------------------------------------------|--------------------|--------------------------|
// | a status below 400                          | `completed`        | gets the same bytes      |
// | another status; `permanent` or `rejected`   | `failed_final`     | gets the same failure    |
// | 429 or 503; any other error                 | `failed_retryable` | runs it again            |
// | if leased: a timeout, a cancel, a throw, an | `unknown`          | is an `unknown_outcome`  |
// | `unknown_outcome`, or nothing in time       |                    |                          |
//
// A repeat while the command runs is `throttled`, and the key with another request is `permanent`. Both have
// the code `conflict`.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <holdfast/http/message.hpp>
#include <holdfast/postgres/pool.hpp>

namespace holdfast::postgres {

struct IdempotencyKey {
    /// Each has at most 255 bytes. Tenants do not see each other's keys.
    std::string_view tenant{};
    std::string_view key{};
    /// All that says what is asked, the operation's name included. Only its SHA-256 is stored.
    std::string_view request{};
    /// How long the answer is kept. A key whose outcome is unknown stays until it is resolved.
    Duration keep = std::chrono::hours{24};
};

enum class KeyState { started, completed, failed_retryable, failed_final, unknown };

[[nodiscard]] std::string_view to_string(KeyState state);

/// What a command came to. Outside HTTP, use the response's body alone. It holds at most 16 MiB.
struct Answer {
    /// The response, or the final error.
    Result<http::Response> reply{};
    /// It comes from an earlier run.
    bool replayed = false;
};

using Command = std::function<Result<http::Response>(Transaction&)>;

/// Runs `command` and stores its answer in one transaction, so a crash leaves both or neither. The changes of
/// a command that fails are undone. After any error the call may safely be repeated, so a lost COMMIT is
/// `transient`.
[[nodiscard]] Result<Answer> run_once(const Pool& pool, const IdempotencyKey& key, const Command& command,
                                      TransactionOptions options = {});
/// The same within the caller's transaction. Commit it if there is an Answer, even one that is a failure.
[[nodiscard]] Result<Answer> run_once(Transaction& transaction, const IdempotencyKey& key,
                                      const Command& command);

struct LeaseOptions {
    /// How long the command may take.
    Duration lease = std::chrono::seconds{30};
    Deadline deadline{};
    /// Running it twice is harmless, so it runs again after an unknown outcome.
    bool idempotent = false;
    /// Asked after an unknown outcome: the response if the command did take effect, or nothing if it
    /// certainly did not and never will, in which case it runs again. An error leaves the outcome unknown.
    std::function<Result<std::optional<http::Response>>(const Deadline&)> reconcile{};
};

using LeasedCommand = std::function<Result<http::Response>(const Deadline&)>;

/// For work that leaves the database: commits `started`, runs `command` with no transaction open, and then
/// stores its answer, unless the key has since been resolved or taken over.
[[nodiscard]] Result<Answer> run_leased(const Pool& pool, const IdempotencyKey& key,
                                        const LeasedCommand& command, const LeaseOptions& options = {});

/// Nothing if the key is unused or has expired. A lease that has run out reads `unknown`.
[[nodiscard]] Result<std::optional<KeyState>> key_state(const Pool& pool, std::string_view tenant,
                                                        std::string_view key);

struct UnknownKey {
    std::string tenant{};
    std::string key{};
    WallTime since{};
};

/// Up to 1,000 keys that are `unknown`, in the order of tenant and key. Pass the last one to get the next.
[[nodiscard]] Result<std::vector<UnknownKey>> list_unknown_keys(const Pool& pool,
                                                                const UnknownKey& after = {});

/// Settles a key that is `unknown`: with the response that repeats are to get, or with nothing, to let the
/// command run again. Any other state is a `conflict`. `key.request` is not looked at. A 429 or 503, which
/// would not be replayed, is refused.
[[nodiscard]] Result<> resolve_key(const Pool& pool, const IdempotencyKey& key,
                                   const std::optional<http::Response>& response);

}  // namespace holdfast::postgres
