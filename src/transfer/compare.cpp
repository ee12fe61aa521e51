#include "transfer/compare.hpp"

#include <holdfast/objects/crc64.hpp>

#include "core/ascii.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "http/digest.hpp"

namespace holdfast::transfer {
namespace {

/// Hashing a file of this size takes about as long as a request to a cloud.
constexpr std::uint64_t cheap_to_hash = std::uint64_t{8} << 20;

/// Reads all of `object`, and gives it the checksums of what was read.
Result<> hash(Caller& caller, Side& side, objects::Object& object, bool with_md5) {
    Context& context = caller.context();
    const auto step = std::min<std::uint64_t>(
        {object.size, cheap_to_hash / (side.can.on_disk ? 8 : 1), context.buffers.capacity()});
    const auto buffer = HOLDFAST_TRY(context.buffers.take(step, caller.stop()));
    std::uint64_t crc = 0;
    http::Digest md5(http::Digest::Kind::md5);
    for (std::uint64_t offset = 0; offset < object.size; offset += step) {
        const std::span piece(buffer.get(), std::min(step, object.size - offset));
        const auto reading = caller.read(side, object, offset, piece);
        if (!reading) {
            // A copy that has gone must not pass for a source that has.
            const bool gone = &side == &context.destination &&
                              objects::fault_of(reading.error()) == objects::Fault::vanished;
            return fail(gone ? objects::to_error(objects::Fault::changed, reading.error().message)
                             : reading.error());
        }
        crc = objects::crc64_combine(crc, reading->crc64, piece.size());
        md5.add({piece.data(), with_md5 ? piece.size() : 0});
    }
    object.crc64 = crc;
    object.md5 = with_md5 ? hex(md5.finish()) : "";
    object.md5_is_certain = with_md5;
    return {};
}

/// Asks each side for what its listing leaves out.
Result<> ask_for_details(Caller& caller, Task& task) {
    Context& context = caller.context();
    task.looked = context.destination.can.lists_attributes;
    if (!context.source.can.lists_attributes) {
        task.source = HOLDFAST_TRY(caller.stat(context.source, task.key));
    }
    return look(caller, task);
}

/// Hashes the sides that are on disk, unless the other has no checksum to compare with. The task keeps what
/// the stores said.
Result<Judgement> compare_with_files(Caller& caller, const Task& task) {
    Context& context = caller.context();
    objects::Object original = *task.source;
    objects::Object copy = *task.destination;
    const auto has_checksum = [](const objects::Object& object) {
        return object.crc64 || !object.md5.empty();
    };
    if (context.source.can.on_disk && (context.destination.can.on_disk || has_checksum(copy))) {
        HOLDFAST_TRY(hash(caller, context.source, original, !copy.crc64 && !copy.md5.empty()));
    }
    if (context.destination.can.on_disk && has_checksum(original)) {
        HOLDFAST_TRY(hash(caller, context.destination, copy, !original.crc64));
    }
    return compare_contents(original, copy);
}

/// Goes from the cheapest evidence to the dearest, until `rule` is sure.
Result<Judgement> investigate(Caller& caller, Task& task, bool just_asked,
                              const std::function<Judgement()>& rule) {
    const auto judgement = [&] {
        return task.destination ? rule() : Judgement{Likeness::different, "it is missing"};
    };
    Judgement found = judgement();
    if (found.likeness == Likeness::unsure && !just_asked && task.source->size <= cheap_to_hash) {
        found = HOLDFAST_TRY(compare_with_files(caller, task));
    }
    if (found.likeness == Likeness::unsure && !just_asked) {
        HOLDFAST_TRY(ask_for_details(caller, task));
        found = judgement();
    }
    return found.likeness == Likeness::unsure ? compare_with_files(caller, task) : found;
}

std::optional<ObjectReport> unchanged(const Task& task, const Judgement& judgement) {
    if (judgement.likeness != Likeness::same) {
        return std::nullopt;
    }
    return ObjectReport{.key = task.key,
                        .outcome = Outcome::unchanged,
                        .size = task.source->size,
                        .reason = std::string(judgement.reason)};
}

}  // namespace

std::optional<ObjectReport> left_out(const objects::Object& object) {
    if (object.kind != objects::ObjectKind::symlink && object.kind != objects::ObjectKind::special) {
        return std::nullopt;
    }
    return ObjectReport{.key = object.key,
                        .outcome = Outcome::left_out,
                        .reason = object.kind == objects::ObjectKind::symlink
                                      ? "it is a symbolic link"
                                      : "it is a pipe, socket or device"};
}

std::optional<ObjectReport> settled_by_listings(const Context& context, const Task& task) {
    if (!task.source || task.source->kind == objects::ObjectKind::closed) {
        return std::nullopt;
    }
    const auto unreadable = left_out(*task.source);
    return unreadable || !task.destination ? unreadable
                                           : unchanged(task, context.judge(*task.source, *task.destination));
}

Result<> look(Caller& caller, Task& task) {
    Context& context = caller.context();
    if (!task.source) {
        task.source = HOLDFAST_TRY(caller.stat(context.source, task.key));
        task.looked = false;
    }
    if (!task.source) {
        // A disk that is unmounted must not pass for so many objects that were deleted.
        if (context.source.can.on_disk && !HOLDFAST_TRY(caller.stat(context.source, ""))) {
            return fail(Error::permanent("the source's folder is gone"));
        }
        const char* hint = trim(task.key) == task.key ? "" : "; the spaces around its name count";
        return fail(
            objects::to_error(objects::Fault::vanished, std::string("it is not at the source") + hint));
    }
    if (task.source->kind == objects::ObjectKind::closed) {
        return fail(Error::permanent("the folder may not be listed"));
    }
    if (!task.looked) {
        task.destination = HOLDFAST_TRY(caller.stat(context.destination, task.key));
        task.looked = true;
    }
    return {};
}

Result<std::optional<ObjectReport>> decide(Caller& caller, Task& task) {
    Context& context = caller.context();
    const std::string& name = context.key_at(context.destination, task.key);
    HOLDFAST_TRY(context.destination.store.check_key(name));
    // Copying `d/` to its parent would write `d/d/x` over `d/x`.
    if (const std::string place = context.destination.identity + name;
        context.is_tree() && place.starts_with(context.source.identity) && !place.ends_with('/')) {
        return fail(objects::to_error(objects::Fault::unsafe_name, "its copy would lie inside the source"));
    }
    const bool unlisted = !task.source;
    HOLDFAST_TRY(look(caller, task));
    auto report = left_out(*task.source);
    if (report && task.named && !context.is_tree()) {
        return fail(Error::permanent(report->reason));
    }
    if (!report) {
        report = unchanged(task, HOLDFAST_TRY(investigate(caller, task, unlisted, [&] {
                               return context.judge(*task.source, *task.destination);
                           })));
    }
    if (!report && task.source->archived) {
        return fail(objects::to_error(objects::Fault::archived, "it is archived; restore it first"));
    }
    return report;
}

Result<Judgement> compare_checksums(Caller& caller, Task& task, bool download) {
    Context& context = caller.context();
    const bool unlisted = !task.source;
    // A listing in another order passes over objects that are there.
    task.looked = task.destination.has_value();
    HOLDFAST_TRY(look(caller, task));
    if (left_out(*task.source)) {
        return Judgement{};
    }
    if (download && task.destination && task.source->size == task.destination->size &&
        task.source->kind == objects::ObjectKind::data && task.destination->kind == task.source->kind) {
        HOLDFAST_TRY(hash(caller, context.source, *task.source, false));
        HOLDFAST_TRY(hash(caller, context.destination, *task.destination, false));
    }
    return investigate(caller, task, unlisted,
                       [&] { return compare_contents(*task.source, *task.destination); });
}

ObjectReport report_error(const Task& task, const Error& error) {
    const bool vanished = objects::fault_of(error) == objects::Fault::vanished && !task.named;
    return {.key = task.key,
            .outcome = vanished ? Outcome::left_out : Outcome::failed,
            .size = task.source ? task.source->size : 0,
            .reason = vanished ? "it has vanished since it was listed" : error.message};
}

}  // namespace holdfast::transfer
