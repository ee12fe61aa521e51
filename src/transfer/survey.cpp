// Dry runs and verification: passes over both sides that write nothing, and so need no jobs.

#include <future>
#include <thread>

#include <holdfast/transfer/copy.hpp>

#include "core/try.hpp"
#include "core/wait.hpp"
#include "transfer/compare.hpp"
#include "transfer/pairing.hpp"

namespace holdfast::transfer {
namespace {

using Examine = std::function<Result<ObjectReport>(Caller&, Task&)>;

ObjectReport examine_patiently(Context& context, Task& task, const Examine& examine) {
    Caller caller(context, task.key, context.halted());
    const auto report = caller.with_attempts([&] {
        auto found = examine(caller, task);
        if (!found && objects::fault_of(found.error()) == objects::Fault::changed) {
            task.source.reset();
        }
        return found;
    });
    if (report) {
        caller.succeeded();
    }
    return report ? *report : report_error(task, report.error());
}

std::vector<ObjectReport> examine_page(Context& context, std::vector<Task>& tasks, const Examine& examine) {
    std::vector<ObjectReport> reports(tasks.size());
    std::atomic<std::size_t> taken = 0;
    const auto work = [&] {
        for (std::size_t at = taken++; at < tasks.size() && !context.halted().stop_requested();
             at = taken++) {
            reports[at] = examine_patiently(context, tasks[at], examine);
        }
    };
    std::vector<std::jthread> threads;
    while (threads.size() < std::min<std::size_t>(context.concurrency(), tasks.size()) &&
           taken < tasks.size()) {
        threads.emplace_back(work);
    }
    threads.clear();
    return reports;
}

Result<Totals> survey(Route route, Options options, const std::stop_token& stop, const Examine& examine) {
    const auto context = HOLDFAST_TRY(Context::create(std::move(route), std::move(options)));
    const std::stop_callback on_stop(stop, [&] { context->halt(Error::cancelled("interrupted")); });
    HOLDFAST_TRY(make_contact(*context, context->halted()));
    Caller caller(*context, "", context->halted());
    Totals totals{.listed = true};
    Pairing pairing(caller, {});
    const auto list_next = [&] { return std::async(std::launch::async, [&] { return pairing.next(); }); };
    for (auto listing = list_next(); listing.valid();) {
        auto tasks = listing.get();
        if (!tasks) {
            return fail(context->halt_reason().value_or(tasks.error()));
        }
        caller.succeeded();
        if (!pairing.bookmark().done) {
            listing = list_next();
        }
        for (const ObjectReport& report : examine_page(*context, *tasks, examine)) {
            if (context->halted().stop_requested()) {
                break;
            }
            context->report(report);
            const bool copied = report.outcome == Outcome::copied;
            totals.bytes_copied += copied ? report.size : 0;
            std::uint64_t& others = report.outcome == Outcome::failed ? totals.failed : totals.skipped;
            ++(copied ? totals.copied : others);
        }
        if (const auto reason = context->halt_reason()) {
            return fail(*reason);
        }
    }
    return totals;
}

}  // namespace

Result<Totals> dry_run(Route route, Options options, const std::stop_token& stop) {
    return survey(std::move(route), std::move(options), stop,
                  [](Caller& caller, Task& task) -> Result<ObjectReport> {
                      const auto report = HOLDFAST_TRY(decide(caller, task));
                      return report.value_or(ObjectReport{.key = task.key, .size = task.source->size});
                  });
}

Result<Totals> verify(Route route, Verification how, Options options, const std::stop_token& stop) {
    return survey(
        std::move(route), std::move(options), stop,
        [how](Caller& caller, Task& task) -> Result<ObjectReport> {
            const Judgement found =
                HOLDFAST_TRY(compare_checksums(caller, task, how == Verification::download));
            return left_out(*task.source)
                .value_or(ObjectReport{
                    .key = task.key,
                    .outcome = found.likeness == Likeness::same ? Outcome::unchanged : Outcome::failed,
                    .size = task.source->size,
                    .reason = std::string(found.reason)});
        });
}

}  // namespace holdfast::transfer
