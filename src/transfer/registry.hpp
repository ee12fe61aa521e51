#pragma once

// Which transfers exist, and who works on them.
//
// Each id has at most one note, which names its current generation. A process attends that generation's
// queues for as long as it needs them. Queues that no note names and no one attends are deleted.

#include <holdfast/transfer/copy.hpp>

#include "jobs/store.hpp"
#include "transfer/records.hpp"

namespace holdfast::transfer {

struct Queues {
    Queues(const Client& client, const Registration& registration);

    /// The listing and small objects.
    Queue small;
    /// Large objects and their chunks. It has slots of its own, as few as there are buffers, so that no
    /// process claims chunks that another could be sending.
    Queue large;
    /// The id of the listing's job.
    std::string listing;
};

struct Seat {
    Registration registration;
    Start start{};
    detail::Attendance attendance;
    /// The ended transfer that this one took the place of.
    std::optional<Registration> replaced{};
};

/// `wanted` needs only its id and the names of its sides.
[[nodiscard]] Result<Seat> take_seat(const Client& client, Registration wanted, bool retry_failed);
/// Those whose ids begin with `id_prefix`.
[[nodiscard]] Result<std::vector<Registration>> registrations(const Client& client,
                                                              std::string_view id_prefix);
[[nodiscard]] Result<bool> is_attended(const Client& client, const Registration& registration);
/// How often the transfer has been entered, or none if it is over.
[[nodiscard]] Result<std::optional<std::uint32_t>> count_entries(const Client& client,
                                                                 const Registration& registration);
/// Ends the transfer, unless it has been entered more often than `entries`. True if it is over.
[[nodiscard]] Result<bool> end_transfer(const Client& client, const Registration& registration,
                                        std::uint32_t entries, bool keep);
[[nodiscard]] Result<> sweep_queues(const Client& client);

}  // namespace holdfast::transfer
