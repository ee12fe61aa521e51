#include "store/sqlite/new_states.hpp"

namespace holdfast::detail::sqlite {

void NewStates::add(Database& db, const Row& row) {
    if (count_ == 1 && row.list == first_.list) {
        rank_step_ = row.rank - first_.rank;
    }
    Row expected = first_;
    expected.key += count_;
    expected.rank += count_ * rank_step_;
    if (row != expected) {
        flush(db);
    }
    if (count_++ == 0) {
        first_ = row;
    }
}

void NewStates::flush(Database& db) {
    if (count_ > 0) {
        db.execute(
            "INSERT OR FAIL INTO states (key, list, rank, tenant, priority, linked, open, pending_children,"
            " attempts) SELECT key, ?3, ?4 + (key - ?1) * ?5, ?6, ?7, ?8, ?9, 0, 0"
            " FROM jobs WHERE key BETWEEN ?1 AND ?2",
            first_.key, first_.key + count_ - 1, first_.list, first_.rank, rank_step_, first_.tenant,
            first_.priority, first_.linked, first_.open);
    }
    count_ = 0;
    rank_step_ = 0;
}

}  // namespace holdfast::detail::sqlite
