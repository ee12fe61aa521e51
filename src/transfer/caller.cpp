#include "transfer/caller.hpp"

#include <fmt/core.h>

#include <holdfast/core/log.hpp>

#include "core/random.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "core/wait.hpp"
#include "transfer/selection.hpp"

namespace holdfast::transfer {
namespace {

using objects::Fault;

/// Tries that use no attempt, when a reply was lost or other objects' failures have been passing.
constexpr std::uint32_t free_tries = 4;

/// A list of keys needs no permission to list.
bool shows_first_named(const Context& context, const Side& side, const std::stop_token& stop) {
    const std::optional<std::string>& named = context.options.selection.files_from;
    for (std::string_view list = named ? std::string_view(*named) : ""; !list.empty();) {
        if (const std::string key(take_key(list)); !key.empty()) {
            const auto found = side.store.stat(key, {.stop = stop});
            return found && *found;
        }
    }
    return false;
}

/// The least request that the copy's own permissions allow. It is `vanished` if there is nothing there.
Result<> probe(const Context& context, const Side& side, const std::stop_token& stop) {
    if (context.is_tree()) {
        const auto page = side.store.list({.limit = 1}, {.stop = stop});
        const bool refused = !page && objects::fault_of(page.error()) == Fault::permanent;
        return page || (refused && shows_first_named(context, side, stop)) ? Result<>() : fail(page.error());
    }
    const bool found =
        HOLDFAST_TRY(side.store.stat(context.key_at(side, context.route.source.key), {.stop = stop}))
            .has_value();
    return found ? Result<>() : fail(objects::to_error(Fault::vanished, "there is no such object"));
}

bool answers(const Context& context, const Side& side, const std::stop_token& stop) {
    const Result<> answer = side.can.on_disk ? Result<>() : probe(context, side, stop);
    return answer || objects::fault_of(answer.error()) == Fault::vanished;
}

Result<> reach(Context& context, const Side& side, const std::stop_token& stop) {
    const SteadyTime end = std::chrono::steady_clock::now() + context.options.patience;
    std::uint32_t silences = 0;
    for (std::uint32_t failures = 1;; ++failures) {
        Result<> answer = probe(context, side, stop);
        const Fault fault = answer ? Fault::permanent : objects::fault_of(answer.error());
        // A store that throttles or fails has at least been reached.
        const bool passing = fault == Fault::throttled ||
                             (fault == Fault::transient && failures < 2 * context.options.attempts) ||
                             (fault == Fault::outage && ++silences < 3);
        if (!passing || std::chrono::steady_clock::now() >= end ||
            !sleep_unless_stopped(std::max(context.backoff().after(failures, random_fraction()) / 4,
                                           std::min(answer.error().retry_after, context.backoff().cap)),
                                  stop)) {
            return answer;
        }
    }
}

}  // namespace

Caller::Caller(Context& context, std::string key, std::stop_token stop)
    : context_(context), key_(std::move(key)), stop_(std::move(stop)) {}

objects::Control Caller::control_for(const Side& side) const {
    const bool sending = &side == &context_.destination;
    // One limit is enough, as the buffers tie reading to writing. It goes where the network is.
    const bool downloads = context_.destination.can.on_disk && !context_.source.can.on_disk;
    const bool paced = sending != downloads;
    return {.stop = stop_, .on_bytes = [this, sending, paced](std::size_t bytes) -> Result<> {
                HOLDFAST_TRY(paced ? context_.pace(bytes, stop_) : Result<>());
                if (sending) {
                    context_.bytes_sent += bytes;
                    context_.bytes_metric.add(bytes);
                }
                return {};
            }};
}

Result<> Caller::persist(Side& side, Load load,
                         const std::function<Result<>(const objects::Control&)>& work) {
    const objects::Control control = control_for(side);
    Gate& gate = load == Load::chunk ? side.chunks : side.requests;
    for (std::uint32_t failures = 1;; ++failures) {
        Result<> result = side.can.on_disk ? work(control) : gate.pass([&] { return work(control); }, stop_);
        if (result) {
            return result;
        }
        const Error& error = result.error();
        const Fault fault = objects::fault_of(error);
        if (fault == Fault::disk_full) {
            context_.halt(error);
        }
        if (stop_.stop_requested() || fault == Fault::disk_full) {
            return fail(Error::cancelled(error.message));
        }
        side.failures.add();
        const bool passing = fault == Fault::transient || fault == Fault::unknown_outcome;
        const bool told_to_wait = fault == Fault::throttled || fault == Fault::outage;
        if (!passing && !told_to_wait && fault != Fault::permanent) {
            return result;
        }
        has_failed_ = true;
        const bool free =
            passing && failures <= free_tries &&
            (fault == Fault::unknown_outcome || context_.health.is_stormy(std::chrono::steady_clock::now()));
        if (told_to_wait || free || !answers(context_, side, stop_)) {
            HOLDFAST_TRY(sit_out(side, error, failures));
            continue;
        }
        if (!passing) {
            return result;
        }
        context_.health.note_failure(key_);
        if (!context_.health.everything_fails()) {
            return fail(Error::transient(error.message));
        }
        // The job gives up its slot, so that objects that can succeed get to show that they do.
        HOLDFAST_TRY(sit_out(side, error, free_tries));
        return fail(Error::throttled(error.message, context_.options.backoff));
    }
}

Result<> Caller::sit_out(const Side& side, const Error& error, std::uint32_t failures) {
    const bool known = context_.health.is_held_up();
    const auto left =
        context_.options.patience - context_.health.note_holdup(std::chrono::steady_clock::now());
    if (left <= Duration{}) {
        context_.halt(Error::timed_out(fmt::format("no progress for {}: the {} says: {}",
                                                   format_duration(context_.options.patience), side.role,
                                                   error.message)));
        return fail(Error::cancelled(error.message));
    }
    if (!known && objects::fault_of(error) == Fault::outage) {
        log(LogLevel::warning, "waiting for the " + side.role, {{"reason", error.message}});
    }
    const Duration wait =
        std::max(error.retry_after, context_.backoff().after(failures, random_fraction()) / 2);
    return sleep_unless_stopped(std::min<std::chrono::nanoseconds>(wait, left), stop_)
               ? Result<>()
               : fail(Error::cancelled(error.message));
}

bool Caller::waited_to_retry(const Error& error, std::uint32_t& attempts) {
    const bool counts = error.kind == ErrorKind::transient;
    if (error.kind != ErrorKind::throttled && (!counts || attempts >= context_.options.attempts)) {
        return false;
    }
    return sleep_unless_stopped(context_.backoff().after(counts ? attempts++ : 1, random_fraction()), stop_);
}

void Caller::succeeded(bool retried) {
    context_.health.note_progress(std::exchange(has_failed_, false) || retried,
                                  std::chrono::steady_clock::now());
}

Result<std::optional<objects::Object>> Caller::stat(Side& side, const std::string& key) {
    return call(side, [&](const objects::Control& control) {
        return side.store.stat(context_.key_at(side, key), control);
    });
}

Result<objects::Reading> Caller::read(Side& side, const objects::Object& object, std::uint64_t offset,
                                      std::span<char> buffer) {
    return call(
        side,
        [&](const objects::Control& control) {
            // Nothing is sent by reading the destination.
            return side.store.read(object, offset, buffer,
                                   &side == &context_.source ? control : objects::Control{.stop = stop_});
        },
        buffer.size() < object.size ? Load::chunk : Load::request);
}

Result<> make_contact(Context& context, const std::stop_token& stop) {
    if (const Result<> found = reach(context, context.source, stop); !found) {
        return fail(found.error().within("the source " + printable(context.route.source_name)));
    }
    const Result<> found =
        context.destination.can.on_disk ? Result<>() : reach(context, context.destination, stop);
    if (!found && objects::fault_of(found.error()) != Fault::vanished) {
        return fail(found.error().within("the destination " + printable(context.route.destination_name)));
    }
    return {};
}

}  // namespace holdfast::transfer
