#include "transfer/registry.hpp"

#include <fmt/core.h>

#include "core/random.hpp"
#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::transfer {
namespace {

/// Begins the names of both the notes and the queues.
constexpr std::string_view transfer_prefix = "holdfast-copy.";

std::string note_for(std::string_view id) {
    return fmt::format("{}{}", transfer_prefix, id);
}

/// The braces keep both queues in one slot of a Redis cluster.
std::string queue_for(const Registration& registration) {
    return fmt::format("{}{{{}}}.{}", transfer_prefix, registration.id, registration.generation);
}

struct StoredTransfer {
    std::optional<std::string> text{};
    std::optional<Registration> registration{};

    [[nodiscard]] bool is(const Registration& other) const {
        return registration && registration->generation == other.generation;
    }
};

Result<StoredTransfer> read_note(const Client& client, std::string_view id) {
    const auto notes = HOLDFAST_TRY(client.store().notes(note_for(id)));
    if (notes.empty()) {
        return StoredTransfer{};
    }
    Registration registration = HOLDFAST_TRY(decode<Registration>(notes.front().text));
    return StoredTransfer{.text = notes.front().text, .registration = std::move(registration)};
}

Result<Start> decide_start(const std::optional<Registration>& stored, bool attended, bool retry_failed) {
    if (stored && !stored->ended) {
        return attended ? Start::joined : Start::resumed;
    }
    if (retry_failed && !stored) {
        return fail(Error::invalid_input(
            "there is nothing to retry: no such transfer with failed objects is in this store"));
    }
    if (retry_failed && attended) {
        return fail(Error::conflict("another process is still ending this transfer; try again"));
    }
    return retry_failed ? Start::retrying : Start::started;
}

}  // namespace

Queues::Queues(const Client& client, const Registration& registration)
    : small(client.queue(queue_for(registration))),
      large(client.queue(queue_for(registration) + ".large")),
      listing(fmt::format("list-{}", registration.reopenings)) {}

Result<bool> is_attended(const Client& client, const Registration& registration) {
    return client.store().attended(queue_for(registration));
}

Result<Seat> take_seat(const Client& client, Registration wanted, bool retry_failed) {
    detail::Store& store = client.store();
    wanted.generation = random_id().substr(0, 8);
    wanted.started = HOLDFAST_TRY(store.now());
    // Each round that fails does so because another process's succeeded.
    while (true) {
        const StoredTransfer stored = HOLDFAST_TRY(read_note(client, wanted.id));
        const bool attended = stored.registration && HOLDFAST_TRY(is_attended(client, *stored.registration));
        const Start start = HOLDFAST_TRY(decide_start(stored.registration, attended, retry_failed));
        Registration next = start == Start::started ? wanted : *stored.registration;
        ++next.entries;
        if (start == Start::retrying) {
            next.ended = false;
            ++next.reopenings;
            next.reopened_at = next.entries;
        }
        detail::Attendance attendance = HOLDFAST_TRY(store.attend(queue_for(next)));
        if (HOLDFAST_TRY(store.swap_note(note_for(next.id), stored.text, encode(next)))) {
            return Seat{.registration = std::move(next),
                        .start = start,
                        .attendance = std::move(attendance),
                        .replaced = start == Start::started ? stored.registration : std::nullopt};
        }
    }
}

Result<std::vector<Registration>> registrations(const Client& client, std::string_view id_prefix) {
    std::vector<Registration> found;
    for (const detail::Note& note : HOLDFAST_TRY(client.store().notes(note_for(id_prefix)))) {
        found.push_back(HOLDFAST_TRY(decode<Registration>(note.text)));
    }
    return found;
}

Result<std::optional<std::uint32_t>> count_entries(const Client& client, const Registration& registration) {
    const StoredTransfer stored = HOLDFAST_TRY(read_note(client, registration.id));
    return stored.is(registration) && !stored.registration->ended
               ? std::optional(stored.registration->entries)
               : std::nullopt;
}

Result<bool> end_transfer(const Client& client, const Registration& registration, std::uint32_t entries,
                          bool keep) {
    StoredTransfer stored = HOLDFAST_TRY(read_note(client, registration.id));
    if (!stored.is(registration)) {
        return true;
    }
    if (stored.registration->entries != entries) {
        return false;
    }
    stored.registration->ended = true;
    return client.store().swap_note(note_for(registration.id), stored.text,
                                    keep ? std::optional(encode(*stored.registration)) : std::nullopt);
}

Result<> sweep_queues(const Client& client) {
    for (const std::string& queue : HOLDFAST_TRY(client.queues())) {
        const auto parts = split(queue, '.');
        if (!queue.starts_with(transfer_prefix) || parts.size() < 3 || !parts[1].ends_with('}')) {
            continue;
        }
        const Registration owner{.id = std::string(parts[1].substr(1, parts[1].size() - 2)),
                                 .generation = std::string(parts[2])};
        // A process attends before it writes the note, and no note returns to an old generation.
        if (!HOLDFAST_TRY(read_note(client, owner.id)).is(owner) &&
            !HOLDFAST_TRY(is_attended(client, owner))) {
            HOLDFAST_TRY(client.queue(queue).destroy());
        }
    }
    return {};
}

}  // namespace holdfast::transfer
