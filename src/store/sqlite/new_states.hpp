#pragma once

#include "store/sqlite/database.hpp"
#include "store/sqlite/keys.hpp"

namespace holdfast::detail::sqlite {

/// When a job concerns more than itself. The store keeps these numbers.
enum class Linked {
    never,
    /// It holds a deduplication id that outlasts its end.
    on_removal,
    /// It has a parent, or holds an id that its end may free.
    on_end,
};

/// Holds back the rows of `states` for a run of new jobs that differ only in their places, to insert them
/// with one statement. `load_job` and `link_until_end` flush it, and so does each call that adds, before it
/// returns.
class NewStates {
public:
    struct Row {
        Key key = 0;
        List list = 0;
        std::int64_t rank = 0;
        std::optional<TenantId> tenant{};
        std::uint32_t priority = 0;
        Linked linked = Linked::never;
        bool open = false;

        bool operator==(const Row&) const = default;
    };

    /// The job's row of `jobs` is there already.
    void add(Database& db, const Row& row);
    void flush(Database& db);

private:
    Row first_;
    std::int64_t count_ = 0;
    std::int64_t rank_step_ = 0;
};

}  // namespace holdfast::detail::sqlite
