#pragma once

#include <functional>
#include <string_view>

#include <holdfast/postgres/pool.hpp>

namespace holdfast::postgres {

/// Names one message as one consumer sees it. Each text has at most 255 bytes.
struct Receipt {
    std::string_view consumer{};
    std::string_view message_id{};
    std::string_view tenant{};
    /// How long it is remembered: longer than the sender may repeat it.
    Duration keep = std::chrono::days{14};
};

/// Records the message in `transaction`. True if it is new, and its effect belongs in this transaction; false
/// if it has had its effect. While another transaction is at work on it, this waits to see how that ends.
[[nodiscard]] Result<bool> receive(Transaction& transaction, const Receipt& receipt);

/// Runs `effect` unless the message has had it, and commits the two together. False for a duplicate. After
/// any error the message may safely be offered again, so a lost COMMIT is `transient`.
[[nodiscard]] Result<bool> receive_once(const Pool& pool, const Receipt& receipt,
                                        const std::function<Result<>(Transaction&)>& effect,
                                        TransactionOptions options = {});

}  // namespace holdfast::postgres
