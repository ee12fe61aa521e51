#pragma once

// Reading a job's state, moving it between lists, and writing it back.

#include "store/sqlite/transaction.hpp"

namespace holdfast::detail::sqlite {

/// The small columns of a job. Change it through its methods and fields, and then `save` it.
struct JobRow {
    QueueRow* queue = nullptr;
    Key key = 0;
    TenantRow* tenant = nullptr;
    std::string id{};
    List list = 0;
    std::int64_t rank = 0;
    std::uint32_t priority = 0;
    /// Whether the column is other than `Linked::never`. It is not saved.
    bool linked = false;
    /// It is a parent whose last child has yet to be added.
    bool open = false;
    std::int64_t pending_children = 0;
    std::optional<std::uint64_t> token{};
    bool alone = false;
    std::uint32_t attempts = 0;
    std::uint32_t earlier_attempts = 0;
    std::uint32_t crashes = 0;
    std::uint32_t postponements = 0;
    std::uint64_t output_pieces = 0;
    std::optional<WallTime> finished_at{};
    std::optional<std::string> doom{};
    std::optional<std::string> error{};

    [[nodiscard]] JobState state() const { return state_of(list); }
    [[nodiscard]] bool awaits_children() const { return open || pending_children > 0; }

    enum class End { front, back };
    /// Each of these also keeps the queue's and the tenant's counts, and emits the event.
    void enqueue(End end);
    void delay_until(WallTime due);
    void await_children();
    /// It emits no event.
    void move_to(JobState next, std::int64_t next_rank);
    /// Takes it out of the counts.
    void uncount() const;

    bool operator==(const JobRow&) const = default;
};

[[nodiscard]] std::optional<Key> find_key(Transaction& tx, const QueueRow& queue, std::string_view id);
[[nodiscard]] std::optional<JobRow> load_job(Transaction& tx, QueueRow& queue, Key key);
[[nodiscard]] std::optional<JobRow> find_job(Transaction& tx, const JobRef& job);
void save(Transaction& tx, const JobRow& job);
void link_until_end(Transaction& tx, Key key);

/// Where a job has just been put.
struct NewPlace {
    Key key = 0;
    List list = 0;
    std::int64_t rank = 0;
};

/// Saves many moves with few statements. `sql` gets a list, what to add to a key for its rank, and the first
/// and last key.
void save_places(Transaction& tx, std::span<const NewPlace> places, const char* sql);

/// Turns the `custom_id` column into the job's id.
inline void complete_id(std::string& id, Key key) {
    if (id.empty()) {
        id = std::to_string(number_of(key));
    }
}

}  // namespace holdfast::detail::sqlite
