#include <holdfast/postgres/inbox.hpp>

#include "core/range.hpp"
#include "core/try.hpp"
#include "postgres/cleaning.hpp"
#include "postgres/errors.hpp"

namespace holdfast::postgres {

Result<bool> receive(Transaction& transaction, const Receipt& receipt) {
    HOLDFAST_TRY(validate_name("the consumer's name", receipt.consumer, true));
    HOLDFAST_TRY(validate_name("the message's id", receipt.message_id, true));
    HOLDFAST_TRY(validate_name("the tenant", receipt.tenant));
    HOLDFAST_TRY(validate_timeout("keep", receipt.keep));
    const Rows inserted = HOLDFAST_TRY(transaction.query(
        "insert into holdfast.inbox values ($1, $2, $3, now() + $4::interval) on conflict do nothing",
        {receipt.consumer, receipt.tenant, receipt.message_id, receipt.keep}));
    return inserted.affected() == 1;
}

Result<bool> receive_once(const Pool& pool, const Receipt& receipt,
                          const std::function<Result<>(Transaction&)>& effect, TransactionOptions options) {
    options.idempotent = true;
    Result<bool> is_new = pool.transact(
        [&](Transaction& transaction) -> Result<bool> {
            if (!HOLDFAST_TRY(receive(transaction, receipt))) {
                return false;
            }
            HOLDFAST_TRY(effect(transaction));
            return true;
        },
        options);
    if (is_new) {
        clean_up_if_due(pool, options.deadline);
    }
    return std::move(is_new).map_error(safe_to_repeat);
}

}  // namespace holdfast::postgres
