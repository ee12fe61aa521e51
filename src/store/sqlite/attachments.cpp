#include "store/sqlite/attachments.hpp"

namespace holdfast::detail::sqlite {
namespace {

std::int64_t next_number(Transaction& tx, Key job, Attachment kind) {
    return tx.db
        .value<std::int64_t>("SELECT max(number) + 1 FROM attachments WHERE job = ? AND kind = ?", job, kind)
        .value_or(0);
}

}  // namespace

void attach(Transaction& tx, Key job, Attachment kind, std::string_view bytes, std::size_t keep) {
    const std::int64_t number = next_number(tx, job, kind);
    tx.db.execute("INSERT INTO attachments VALUES (?, ?, ?, ?)", job, kind, number, Bytes{bytes});
    if (keep > 0 && std::cmp_greater_equal(number, keep)) {
        tx.db.execute("DELETE FROM attachments WHERE job = ? AND kind = ? AND number <= ? - ?", job, kind,
                      number, keep);
    }
}

std::size_t count_attachments(Transaction& tx, Key job, Attachment kind) {
    const auto first = tx.db.value<std::int64_t>(
        "SELECT min(number) FROM attachments WHERE job = ? AND kind = ?", job, kind);
    return first ? static_cast<std::size_t>(next_number(tx, job, kind) - *first) : 0;
}

std::vector<std::string> read_attachments(Transaction& tx, Key job, Attachment kind) {
    std::vector<std::string> texts;
    Rows rows =
        tx.db.query("SELECT bytes FROM attachments WHERE job = ? AND kind = ? ORDER BY number", job, kind);
    while (rows.next()) {
        rows.read(texts.emplace_back());
    }
    return texts;
}

std::optional<std::string> read_attachment(Transaction& tx, Key job, Attachment kind, std::uint64_t number) {
    return tx.db.value<std::string>("SELECT bytes FROM attachments WHERE job = ? AND kind = ? AND number = ?",
                                    job, kind, number);
}

void delete_attachments(Transaction& tx, Key job, Attachment kind) {
    tx.db.execute("DELETE FROM attachments WHERE job = ? AND kind = ?", job, kind);
}

}  // namespace holdfast::detail::sqlite
