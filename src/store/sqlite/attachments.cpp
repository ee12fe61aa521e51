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

bool delete_some_attachments(Transaction& tx, Key first, Key last) {
    Key job = 0;
    Attachment kind{};
    std::int64_t number = 0;
    {
        Rows rows = tx.db.query(
            "SELECT job, kind, number, length(bytes) FROM attachments WHERE job BETWEEN ? AND ?"
            " ORDER BY job, kind, number LIMIT 5000",
            first, last);
        for (std::size_t bytes = 0, size = 0; bytes < bytes_per_call && rows.next(job, kind, number, size);) {
            bytes += size;
        }
    }
    return tx.db.execute(
               "DELETE FROM attachments WHERE job BETWEEN ?1 AND ?2 AND (job, kind, number) <= (?2, ?3, ?4)",
               first, job, kind, number) > 0;
}

}  // namespace holdfast::detail::sqlite
