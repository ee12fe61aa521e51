#pragma once

// What a store keeps outside its queues: cursors and notes.

#include "jobs/store.hpp"
#include "store/sqlite/transaction.hpp"

namespace holdfast::detail::sqlite {

[[nodiscard]] Cursor read_cursor(Transaction& tx, const Partition& partition);
[[nodiscard]] std::vector<Cursor> read_cursors(Transaction& tx, const std::string& space);
/// A reset leaves the row, with no value, so that its version never repeats.
void write_cursor(Transaction& tx, const Partition& partition, std::optional<std::string_view> value);

[[nodiscard]] std::optional<std::string> read_note(Transaction& tx, const std::string& name);
[[nodiscard]] std::vector<Note> read_notes(Transaction& tx, const std::string& prefix);
[[nodiscard]] bool swap_note(Transaction& tx, const std::string& name, const std::optional<std::string>& read,
                             const std::optional<std::string>& text);

}  // namespace holdfast::detail::sqlite
