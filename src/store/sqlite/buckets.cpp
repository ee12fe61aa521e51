#include "store/sqlite/buckets.hpp"

#include "core/try.hpp"

namespace holdfast::detail::sqlite {

Result<Buckets::Time> Buckets::take(std::string_view key, const policy::TokenRequest<Time>& request,
                                    Duration timeout) {
    const SteadyTime deadline = std::chrono::steady_clock::now() + timeout;
    // By the system's clock, as ThreadSanitizer cannot follow a wait by the steady one.
    const std::unique_lock lock(mutex_, std::chrono::system_clock::now() + timeout);
    if (!lock) {
        return fail(Error::timed_out("the store is busy"));
    }
    if (!file_) {
        HOLDFAST_TRY(catching([&] {
            file_.emplace(store_.path(), ClientOptions{.prefix = store_.prefix(),
                                                       .create = false,
                                                       .timeout = timeout,
                                                       .clock = &store_.clock()});
        }));
    }
    file_->set_patience(std::chrono::ceil<Duration>(deadline - std::chrono::steady_clock::now()));
    return file_->write([&](Transaction& tx) {
        const Time now = tx.now.time_since_epoch();
        const Time stored{tx.db
                              .value<std::int64_t>("SELECT full_at FROM buckets WHERE prefix = ? AND key = ?",
                                                   tx.prefix, key)
                              .value_or(0)};
        Time full_at = stored;
        const Time wait = request.take(full_at, now);
        // A refusal writes nothing, and so costs no fsync.
        if (full_at != stored) {
            tx.db.execute("REPLACE INTO buckets VALUES (?, ?, ?)", tx.prefix, key, full_at.count());
            tx.db.execute(
                "DELETE FROM buckets WHERE (prefix, key) IN (SELECT prefix, key FROM buckets WHERE full_at < "
                "? LIMIT 2)",
                now.count());
        }
        return wait;
    });
}

}  // namespace holdfast::detail::sqlite
