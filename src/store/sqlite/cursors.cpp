#include "store/sqlite/cursors.hpp"

namespace holdfast::detail::sqlite {

Cursor read_cursor(Transaction& tx, const Partition& partition) {
    Cursor cursor{.partition = partition};
    std::ignore = tx.db
                      .query("SELECT version, value FROM cursors WHERE prefix = ? AND space = ? AND key = ?",
                             tx.prefix, partition.space, partition.key)
                      .next(cursor.version, cursor.value);
    return cursor;
}

std::vector<Cursor> read_cursors(Transaction& tx, const std::string& space) {
    std::vector<Cursor> cursors;
    Rows rows = tx.db.query(
        "SELECT key, version, value FROM cursors WHERE prefix = ? AND space = ? AND value NOT NULL ORDER BY "
        "key",
        tx.prefix, space);
    for (Cursor cursor{.partition = {.space = space}};
         rows.next(cursor.partition.key, cursor.version, cursor.value);) {
        cursors.push_back(cursor);
    }
    return cursors;
}

void write_cursor(Transaction& tx, const Partition& partition, std::optional<std::string_view> value) {
    tx.db.execute(
        "INSERT INTO cursors VALUES (?1, ?2, ?3, 1, ?4) ON CONFLICT DO UPDATE SET version = version + 1, "
        "value = ?4",
        tx.prefix, partition.space, partition.key, value);
}

std::optional<std::string> read_note(Transaction& tx, const std::string& name) {
    return tx.db.value<std::string>("SELECT text FROM notes WHERE prefix = ? AND name = ?", tx.prefix, name);
}

std::vector<Note> read_notes(Transaction& tx, const std::string& prefix) {
    std::vector<Note> notes;
    Rows rows = tx.db.query("SELECT name, text FROM notes WHERE prefix = ? AND name >= ? ORDER BY name",
                            tx.prefix, prefix);
    for (Note note; rows.next(note.name, note.text) && note.name.starts_with(prefix);) {
        notes.push_back(note);
    }
    return notes;
}

bool swap_note(Transaction& tx, const std::string& name, const std::optional<std::string>& read,
               const std::optional<std::string>& text) {
    if (read_note(tx, name) != read) {
        return false;
    }
    if (text) {
        tx.db.execute("REPLACE INTO notes VALUES (?, ?, ?)", tx.prefix, name, text);
    } else {
        tx.db.execute("DELETE FROM notes WHERE prefix = ? AND name = ?", tx.prefix, name);
    }
    return true;
}

}  // namespace holdfast::detail::sqlite
