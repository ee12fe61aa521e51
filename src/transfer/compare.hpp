#pragma once

// Settling what the listings leave open, by asking the stores and by reading files.

#include "transfer/caller.hpp"
#include "transfer/records.hpp"

namespace holdfast::transfer {

/// A report, if the object is of a kind that is never copied.
[[nodiscard]] std::optional<ObjectReport> left_out(const objects::Object& object);

/// What becomes of the object, if the listings alone show that it is not to be copied.
[[nodiscard]] std::optional<ObjectReport> settled_by_listings(const Context& context, const Task& task);

/// Finds out what the task does not say. It is `vanished` if the source is not there.
[[nodiscard]] Result<> look(Caller& caller, Task& task);

/// Looks, and gives what becomes of the object if it is not to be copied. An error is why it cannot be.
[[nodiscard]] Result<std::optional<ObjectReport>> decide(Caller& caller, Task& task);

/// Compares by checksums alone, reading what is on disk or, with `download`, all of both sides.
[[nodiscard]] Result<Judgement> compare_checksums(Caller& caller, Task& task, bool download);

/// An object that was listed and is gone is left out. Any other error is a failure.
[[nodiscard]] ObjectReport report_error(const Task& task, const Error& error);

}  // namespace holdfast::transfer
