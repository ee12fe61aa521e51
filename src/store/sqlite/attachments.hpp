#pragma once

// The numbered texts that belong to a job.

#include "store/sqlite/job_row.hpp"

namespace holdfast::detail::sqlite {

/// The store keeps these numbers.
enum class Attachment { log, failure, output };

/// Adds one after the job's others of its kind. With `keep`, only the last so many stay.
void attach(Transaction& tx, Key job, Attachment kind, std::string_view bytes, std::size_t keep = 0);
[[nodiscard]] std::size_t count_attachments(Transaction& tx, Key job, Attachment kind);
[[nodiscard]] std::vector<std::string> read_attachments(Transaction& tx, Key job, Attachment kind);
[[nodiscard]] std::optional<std::string> read_attachment(Transaction& tx, Key job, Attachment kind,
                                                         std::uint64_t number);
void delete_attachments(Transaction& tx, Key job, Attachment kind);
/// Deletes a bounded part of those of the jobs from `first` to `last`. False if there were none.
[[nodiscard]] bool delete_some_attachments(Transaction& tx, Key first, Key last);

}  // namespace holdfast::detail::sqlite
