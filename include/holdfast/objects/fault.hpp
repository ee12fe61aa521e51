#pragma once

#include <string>

#include <holdfast/core/error.hpp>

namespace holdfast::objects {

/// What an object store's error means for a copy. Each is one pair of an Error's kind and code.
enum class Fault {
    transient,        ///< It may work next time: a 500, a broken read, bytes damaged on their way.
    throttled,        ///< The store says to slow down, perhaps with `retry_after`.
    outage,           ///< The store cannot be reached, or takes no credential. No object is to blame.
    unknown_outcome,  ///< The reply to `put`, `begin` or `commit` was lost.
    changed,          ///< The object is no longer the version that was to be read.
    vanished,         ///< There is no such object any more.
    archived,         ///< It must be restored before it can be read.
    lost_race,        ///< The key holds something other than what the write was to replace.
    upload_gone,      ///< The upload no longer exists. Begin another.
    chunks_gone,      ///< Some staged chunks are not as recorded. `missing` says which.
    unsafe_name,      ///< The key has no safe, exact name in this store.
    disk_full,        ///< The store has no room, or a quota is used up.
    permanent,        ///< Anything else that cannot work: no such bucket, no permission.
    cancelled,
};

/// An error of another origin counts by its kind.
[[nodiscard]] Fault fault_of(const Error& error);
[[nodiscard]] Error to_error(Fault fault, std::string message);

}  // namespace holdfast::objects
