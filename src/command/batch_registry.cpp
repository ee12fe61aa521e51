#include "command/batch_registry.hpp"

#include <algorithm>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include <holdfast/core/log.hpp>
#include <holdfast/core/units.hpp>

#include "core/random.hpp"
#include "core/stored_time.hpp"
#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::command {
namespace {

/// Begins the names of both the notes and the queues.
constexpr std::string_view batch_prefix = "holdfast-run.";
constexpr std::chrono::hours stale_after{12};

std::string note_name(std::string_view identity) {
    return fmt::format("{}{}", batch_prefix, identity);
}

std::string encode_record(const BatchRecord& record) {
    return boost::json::serialize(boost::json::object{{"queue", record.queue},
                                                      {"folder", record.folder},
                                                      {"command", record.command},
                                                      {"lines", record.lines},
                                                      {"touched", record.touched.time_since_epoch().count()},
                                                      {"ended", record.ended}});
}

struct StoredBatch {
    BatchRecord record;
    std::string text;
};

Result<std::vector<StoredBatch>> read_batches(const Client& client, std::string_view identity_prefix) {
    std::vector<StoredBatch> batches;
    for (detail::Note& note : HOLDFAST_TRY(client.store().notes(note_name(identity_prefix)))) {
        try {
            const boost::json::value fields = boost::json::parse(note.text);
            batches.push_back({.record = {.identity = note.name.substr(batch_prefix.size()),
                                          .queue = std::string(fields.at("queue").as_string()),
                                          .folder = std::string(fields.at("folder").as_string()),
                                          .command = std::string(fields.at("command").as_string()),
                                          .lines = fields.at("lines").to_number<std::uint64_t>(),
                                          .touched = stored_time(Duration{fields.at("touched").as_int64()}),
                                          .ended = fields.at("ended").as_bool()},
                               .text = std::move(note.text)});
        } catch (const std::exception& error) {
            return fail(Error::permanent(error.what()).within("the record of a batch is damaged"));
        }
    }
    return batches;
}

/// Stamps the batch's note, or deletes it, unless a newer batch has taken it over.
Result<> update_note(const Client& client, const BatchRecord& batch, bool ended, bool keep) {
    for (bool swapped = false; !swapped;) {
        auto stored = HOLDFAST_TRY(read_batches(client, batch.identity));
        if (stored.empty() || stored.front().record.queue != batch.queue) {
            return {};
        }
        BatchRecord& record = stored.front().record;
        record.touched = HOLDFAST_TRY(client.store().now());
        record.ended = record.ended || ended;
        swapped = HOLDFAST_TRY(
            client.store().swap_note(note_name(batch.identity), stored.front().text,
                                     keep ? std::optional(encode_record(record)) : std::nullopt));
    }
    return {};
}

Result<> sweep(const Client& client, const StoreFile& file) {
    for (const std::string& queue : HOLDFAST_TRY(client.queues())) {
        const auto parts = split(queue, '.');
        if (!queue.starts_with(batch_prefix) || parts.size() != 3) {
            continue;
        }
        // A copy attends a queue and then writes the note, and a note that has let go of a queue never names
        // it again. So in this order no one can slip in between the two reads.
        const auto named = HOLDFAST_TRY(read_batches(client, parts[1]));
        if ((named.empty() || named.front().record.queue != queue) &&
            !HOLDFAST_TRY(client.store().attended(queue))) {
            HOLDFAST_TRY(delete_output_files(file, queue));
            HOLDFAST_TRY(client.queue(queue).destroy());
        }
    }
    return {};
}

}  // namespace

Result<BatchStart> decide_start(BatchRequest request, const BatchRecord* stored, bool attended,
                                WallTime now) {
    const bool unfinished = stored != nullptr && !stored->ended;
    if (attended &&
        (request == BatchRequest::retry_failed || (request == BatchRequest::restart && unfinished))) {
        return fail(
            Error::invalid_input("another copy is working on this batch; wait for it, or stop it first"));
    }
    if (request == BatchRequest::retry_failed) {
        if (stored == nullptr) {
            return fail(Error::invalid_input(
                "there is nothing to retry: no batch with this folder, command and input is kept"));
        }
        return BatchStart::retry_failed;
    }
    if (!unfinished || request == BatchRequest::restart) {
        return BatchStart::fresh;
    }
    if (!attended && request != BatchRequest::resume && now - stored->touched > stale_after) {
        return fail(Error::invalid_input(
            fmt::format("this batch was interrupted {} ago. Add --resume to keep its results, or --restart "
                        "to run every line again",
                        format_duration(std::chrono::floor<std::chrono::hours>(now - stored->touched)))));
    }
    return attended ? BatchStart::join : BatchStart::resume;
}

Result<BatchSeat> enter_batch(const Client& client, const StoreFile& file, BatchRecord wanted,
                              BatchRequest request) {
    detail::Store& store = client.store();
    // Each round that fails does so because another copy's succeeded.
    while (true) {
        const auto stored = HOLDFAST_TRY(read_batches(client, wanted.identity));
        const BatchRecord* old = stored.empty() ? nullptr : &stored.front().record;
        const bool attended = old != nullptr && HOLDFAST_TRY(store.attended(old->queue));
        wanted.touched = HOLDFAST_TRY(store.now());
        const BatchStart start = HOLDFAST_TRY(decide_start(request, old, attended, wanted.touched));
        wanted.queue = old == nullptr || start == BatchStart::fresh
                           ? fmt::format("{}.{}", note_name(wanted.identity), random_id().substr(0, 8))
                           : old->queue;
        detail::Attendance attendance = HOLDFAST_TRY(store.attend(wanted.queue));
        const auto read = old != nullptr ? std::optional(stored.front().text) : std::nullopt;
        if (HOLDFAST_TRY(store.swap_note(note_name(wanted.identity), read, encode_record(wanted)))) {
            if (const Result<> swept = sweep(client, file); !swept) {
                log(LogLevel::warning, "an old batch could not be deleted",
                    {{"reason", swept.error().message}});
            }
            return BatchSeat{
                .record = std::move(wanted), .start = start, .attendance = std::move(attendance)};
        }
    }
}

Result<> touch_batch(const Client& client, const BatchRecord& record) {
    return update_note(client, record, false, true);
}

Result<> end_batch(const Client& client, const StoreFile& file, BatchSeat seat, bool some_failed) {
    HOLDFAST_TRY(update_note(client, seat.record, true, some_failed));
    seat.attendance.reset();
    return sweep(client, file);
}

Result<std::vector<BatchRecord>> list_batches(const Client& client) {
    std::vector<BatchRecord> records;
    for (StoredBatch& batch : HOLDFAST_TRY(read_batches(client, ""))) {
        records.push_back(std::move(batch.record));
    }
    std::ranges::sort(records, {}, &BatchRecord::touched);
    return records;
}

Result<> discard_batch(const Client& client, const StoreFile& file, const std::string& id) {
    const auto found = HOLDFAST_TRY(read_batches(client, id));
    if (id.empty() || found.size() != 1) {
        return fail(Error::not_found(fmt::format("'{}' does not name one batch; see --list", printable(id))));
    }
    if (HOLDFAST_TRY(client.store().attended(found.front().record.queue))) {
        return fail(Error::conflict("a copy is working on that batch; stop it first"));
    }
    return end_batch(client, file, {.record = found.front().record, .attendance = {}}, false);
}

}  // namespace holdfast::command
