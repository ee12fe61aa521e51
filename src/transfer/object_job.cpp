#include <fmt/core.h>

#include "core/text.hpp"
#include "core/try.hpp"
#include "transfer/cargo.hpp"
#include "transfer/compare.hpp"
#include "transfer/large_object.hpp"

namespace holdfast::transfer {
namespace {

using objects::Fault;

/// How far the clocks of two stores may differ: what S3 and Azure allow a client.
constexpr std::chrono::minutes clock_tolerance{15};

/// One run of an object's job.
class ObjectRun {
public:
    ObjectRun(Work& work, Job& job, Task task, Plan plan)
        : work_(work),
          context_(work.context),
          job_(job),
          task_(std::move(task)),
          listed_size_(task_.source ? std::optional(task_.source->size) : std::nullopt),
          caller_(context_, task_.key, job.stop_token()),
          large_(work, job, caller_, std::move(plan)) {}

    JobResult run() {
        constexpr std::uint32_t most_rounds = 3;
        for (std::uint32_t round = 1;; ++round) {
            JobResult result = advance();
            if (result) {
                return result;
            }
            auto again = adapt_to(result.error());
            if (again && round == most_rounds) {
                again = fail(Error::transient(result.error().message));
            }
            if (!again) {
                return give_up(again.error());
            }
        }
    }

private:
    JobResult advance() {
        if (!large_.plan().source) {
            const bool among_large = job_.queue().name() == work_.queues.large.name();
            // An upload needs all of the object's attributes from its start, which no task holds.
            if (among_large) {
                task_.source.reset();
            }
            if (const auto report = HOLDFAST_TRY(decide(caller_, task_))) {
                return finish(*report);
            }
            if (!context_.is_large(task_.source->size)) {
                return copy_at_once();
            }
            if (!among_large) {
                job_.commit_with_result({.follow_ups = {work_.job_for(unspent(task_))}});
                return encode(Receipt{.gain = {.bytes_found = newly_found()}});
            }
            large_.aim_at(*task_.source, replaced_version());
        }
        const std::uint64_t size = large_.plan().source->size;
        const auto evidence = HOLDFAST_TRY(large_.advance());
        return evidence ? finish({.key = task_.key, .size = size, .evidence = evidence}, true)
                        : job_.wait_for_children();
    }

    JobResult copy_at_once() {
        Cargo cargo(caller_, *task_.source, 0, task_.source->size);
        const objects::Object source =
            task_.source->kind == objects::ObjectKind::folder ? *task_.source : HOLDFAST_TRY(cargo.load());
        const objects::Payload& payload = cargo.payload();
        const SourceProof proof = HOLDFAST_TRY(check_against_source(source, payload.crc64, payload.bytes));
        // The next run will make the stamp and the time from a listing.
        task_.source->attributes = source.attributes;
        const objects::Write write = context_.write_for(*task_.source, replaced_version());
        const objects::Written written =
            HOLDFAST_TRY(caller_.call(context_.destination, [&](const objects::Control& control) {
                return context_.destination.store.put(write, payload, control);
            }));
        return finish(
            {.key = task_.key,
             .size = source.size,
             .evidence = {{.crc64 = payload.crc64, .source = proof, .destination = written.proof}}});
    }

    /// Succeeds if the object is worth another round now.
    Result<> adapt_to(const Error& error) {
        const Fault fault = objects::fault_of(error);
        const bool in_chunks = large_.plan().source.has_value();
        if (fault == Fault::changed || (fault == Fault::vanished && (task_.source || in_chunks))) {
            HOLDFAST_TRY(in_chunks ? large_.suffer(error) : Result<>());
            task_.source.reset();
            return large_.discard(false);
        }
        if (fault != Fault::lost_race) {
            return fail(error);
        }
        // A large or named object has asked for its name. Age tells nothing there, as S3 dates an object by
        // the start of its upload.
        const bool unlisted_there = !in_chunks && listed_size_ && !task_.destination;
        task_.source = in_chunks ? large_.plan().source : task_.source;
        task_.looked = false;
        HOLDFAST_TRY(look(caller_, task_));
        // What is older than the transfer is no rival: a listing that was out of order has missed it.
        const bool harmless =
            !task_.destination ||
            (unlisted_there && task_.destination->written + clock_tolerance < work_.registration.started);
        if (!harmless && !HOLDFAST_TRY(decide(caller_, task_))) {
            return fail(
                Error::permanent("something else was written to its name at the destination meanwhile"));
        }
        return large_.discard(false);
    }

    [[nodiscard]] std::optional<std::string> replaced_version() const {
        return task_.destination ? std::optional(task_.destination->version) : std::nullopt;
    }

    /// The object's size, unless the listing has counted it.
    [[nodiscard]] std::uint64_t newly_found() const {
        return task_.source && (!listed_size_ || task_.recheck) ? task_.source->size : 0;
    }

    static Task unspent(Task task) {
        task.spent_attempts = 0;
        return task;
    }

    JobResult finish(const ObjectReport& report, bool in_chunks = false) {
        caller_.succeeded(job_.attempt() > task_.spent_attempts + 1);
        const bool copied = report.outcome == Outcome::copied;
        if (!copied && task_.recheck) {
            return "{}";
        }
        context_.report(report);
        // Chunks have counted their own bytes.
        const std::uint64_t found = in_chunks ? 0 : newly_found();
        return encode(
            Receipt{.gain = {.copied = copied ? 1U : 0U,
                             .skipped = copied ? 0U : 1U,
                             .bytes_copied = copied ? report.size : 0,
                             .bytes_found = found,
                             .bytes_done = in_chunks ? 0 : std::max(found, listed_size_.value_or(0))}});
    }

    JobResult give_up(const Error& error) {
        const bool attempts_left = job_.attempt() - task_.spent_attempts < context_.options.attempts;
        if (error.kind == ErrorKind::cancelled || error.kind == ErrorKind::throttled ||
            (error.kind == ErrorKind::transient && attempts_left)) {
            if (!listed_size_ && task_.looked && error.kind != ErrorKind::cancelled) {
                // A second look would take a rival's write for what was there before.
                HOLDFAST_TRY(job_.commit({.data = encode(task_)}));
            }
            return fail(error);
        }
        ObjectReport report = report_error(task_, error);
        report.size = listed_size_.value_or(report.size);
        HOLDFAST_TRY(large_.discard(true));
        if (report.outcome != Outcome::failed) {
            return finish(report);
        }
        // Whoever retries it finds both sides as they are then.
        HOLDFAST_TRY(job_.commit(
            {.data =
                 encode(Task{.key = task_.key, .named = task_.named, .spent_attempts = job_.attempt()})}));
        context_.report(report);
        return fail(Error::permanent(fmt::format("{}: {}", printable(task_.key, 1024), error.message)));
    }

    Work& work_;
    Context& context_;
    Job& job_;
    Task task_;
    const std::optional<std::uint64_t> listed_size_;
    Caller caller_;
    LargeObject large_;
};

}  // namespace

JobResult run_object(Work& work, Job& job) {
    Task task = HOLDFAST_TRY(decode<Task>(job.data()));
    Plan plan = job.last_checkpoint() ? HOLDFAST_TRY(decode<Plan>(*job.last_checkpoint())) : Plan{};
    return ObjectRun(work, job, std::move(task), std::move(plan)).run();
}

}  // namespace holdfast::transfer
