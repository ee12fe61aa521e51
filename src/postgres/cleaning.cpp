#include "postgres/cleaning.hpp"

#include <holdfast/core/log.hpp>
#include <holdfast/postgres/schema.hpp>

#include "core/try.hpp"
#include "postgres/pool_state.hpp"

namespace holdfast::postgres {

Result<std::uint64_t> clean_up(const Pool& pool, Deadline deadline) {
    const Rows deleted = HOLDFAST_TRY(pool.query(R"sql(
        with keys as (
            delete from holdfast.idempotency where ctid = any (array(
                select ctid from holdfast.idempotency where expires_at < now()
                order by expires_at limit 1000 for update skip locked)) returning 1),
        receipts as (
            delete from holdfast.inbox where ctid = any (array(
                select ctid from holdfast.inbox where expires_at < now()
                order by expires_at limit 1000 for update skip locked)) returning 1)
        select (select count(*) from keys) + (select count(*) from receipts))sql",
                                                 {}, {.deadline = deadline, .idempotent = true}));
    return static_cast<std::uint64_t>(deleted[0].integer(0));
}

void clean_up_if_due(const Pool& pool, const Deadline& deadline) {
    const SteadyTime now = std::chrono::steady_clock::now();
    std::atomic<SteadyTime>& next = pool.state().next_cleaning;
    SteadyTime due = next;
    if (now < due || deadline.left() < Duration{200} ||
        !next.compare_exchange_strong(due, now + std::chrono::seconds{10})) {
        return;
    }
    const auto deleted = clean_up(pool, Deadline::after(std::min(deadline.left() / 2, Duration{1000})));
    if (!deleted) {
        log(LogLevel::info, "expired keys were not cleaned up", {{"error", deleted.error().message}});
    } else if (*deleted >= 1000) {
        next = now;
    }
}

}  // namespace holdfast::postgres
