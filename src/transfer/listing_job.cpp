#include <holdfast/jobs/limits.hpp>

#include "core/try.hpp"
#include "core/wait.hpp"
#include "transfer/compare.hpp"
#include "transfer/pairing.hpp"
#include "transfer/work.hpp"

namespace holdfast::transfer {
namespace {

/// No page is listed while so many objects wait.
constexpr std::uint64_t most_backlog = 2000;
constexpr Duration counting_period{250};

std::uint64_t unfinished(const QueueStatus& status) {
    return status.total() - status.count(JobState::completed) - status.count(JobState::failed);
}

class Lister {
public:
    Lister(Work& work, Job& job, Ledger ledger)
        : work_(work), job_(job), caller_(work.context, "", job.stop_token()), ledger_(std::move(ledger)) {}

    Result<> run() {
        HOLDFAST_TRY(remove_counted());
        if (!job_.last_checkpoint()) {
            HOLDFAST_TRY(begin_pass());
        }
        while (!job_.stop_requested()) {
            // Jobs move only from the small queue to the large one, so in this order none is missed.
            const QueueStatus small = HOLDFAST_TRY(work_.queues.small.status());
            const QueueStatus large = HOLDFAST_TRY(work_.queues.large.status());
            const std::uint64_t backlog = unfinished(small) + unfinished(large) - 1;
            const std::uint64_t completed =
                small.count(JobState::completed) + large.count(JobState::completed);
            if (completed > 0 && (backlog == 0 || completed >= limits::jobs_per_commit ||
                                  std::chrono::steady_clock::now() >= count_at_)) {
                HOLDFAST_TRY(count_finished());
            } else if (!ledger_.bookmark.done && !failure_ && backlog < most_backlog) {
                HOLDFAST_TRY(list_page());
            } else if (backlog > 0) {
                rest();
            } else if (HOLDFAST_TRY(
                           end_pass(small.count(JobState::failed) + large.count(JobState::failed)))) {
                return {};
            }
        }
        return fail(job_.stopped().error());
    }

private:
    Result<> begin_pass() {
        ledger_.entries = HOLDFAST_TRY(count_entries(work_.client, work_.registration)).value_or(0);
        // A transfer that is reopened for its dead letters lists nothing, unless it is then resumed.
        ledger_.bookmark = {.done =
                                ledger_.entries == 0 || ledger_.entries == work_.registration.reopened_at};
        pairing_.reset();
        return {};
    }

    /// True if the transfer is over.
    Result<bool> end_pass(std::uint64_t failed) {
        if (failure_) {
            return fail(failure_->kind == ErrorKind::cancelled ? *failure_
                                                               : Error::permanent(failure_->message));
        }
        if (ledger_.entries == 0 ||
            HOLDFAST_TRY(end_transfer(work_.client, work_.registration, ledger_.entries, failed > 0))) {
            job_.commit_with_result({.checkpoint = encode(ledger_)});
            return true;
        }
        // Whoever came in meanwhile expects both sides to be alike as of then, and finished jobs cannot show
        // that they are.
        ++ledger_.pass;
        return begin_pass().map([] { return false; });
    }

    Result<> list_page() {
        if (!pairing_) {
            pairing_.emplace(caller_, ledger_.bookmark);
        }
        auto tasks = pairing_->next();
        if (!tasks) {
            // What is listed already is copied first.
            failure_ = tasks.error();
            return {};
        }
        caller_.succeeded();
        ledger_.found += ledger_.pass == 0 ? tasks->size() : 0;
        std::vector<FollowUp> jobs;
        for (Task& task : *tasks) {
            task.recheck = ledger_.pass > 0;
            if (const auto report = settled_by_listings(work_.context, task); !report) {
                ledger_.totals.bytes_found += task.source && !task.recheck ? task.source->size : 0;
                jobs.push_back(work_.job_for(slimmed(std::move(task))));
            } else if (!task.recheck) {
                ++ledger_.totals.skipped;
                work_.context.report(*report);
            }
        }
        ledger_.bookmark = pairing_->bookmark();
        return job_.checkpoint(encode(ledger_), std::move(jobs));
    }

    /// Headers and metadata come with the bytes.
    static Task slimmed(Task task) {
        for (auto* side : {&task.source, &task.destination}) {
            if (*side) {
                (*side)->attributes = {.mtime = (*side)->attributes.mtime};
            }
        }
        return task;
    }

    Result<> count_finished() {
        HOLDFAST_TRY(count_in(work_.queues.small, ledger_.counted_small));
        HOLDFAST_TRY(count_in(work_.queues.large, ledger_.counted_large));
        HOLDFAST_TRY(job_.checkpoint(encode(ledger_)));
        count_at_ = std::chrono::steady_clock::now() + counting_period;
        return remove_counted();
    }

    Result<> count_in(const Queue& queue, std::vector<std::string>& ids) {
        // Both queues' ids must fit in one checkpoint.
        const std::size_t limit = &queue == &work_.queues.small ? 1000 : 400;
        for (JobRecord& job : HOLDFAST_TRY(queue.list({.state = JobState::completed, .limit = limit}))) {
            const Totals gain = HOLDFAST_TRY(decode<Receipt>(job.result.value_or("{}"))).gain;
            for (const auto counter : {&Totals::copied, &Totals::skipped, &Totals::bytes_copied,
                                       &Totals::bytes_found, &Totals::bytes_done}) {
                ledger_.totals.*counter += gain.*counter;
            }
            ids.push_back(std::move(job.id));
        }
        return {};
    }

    Result<> remove_counted() {
        for (const auto& [queue, ids] : {std::pair(&work_.queues.small, &ledger_.counted_small),
                                         std::pair(&work_.queues.large, &ledger_.counted_large)}) {
            if (!ids->empty()) {
                HOLDFAST_TRY(work_.client.store().operate(queue->name(), detail::Operation::remove, *ids,
                                                          JobState::completed));
                ids->clear();
            }
        }
        return {};
    }

    /// After a lull the last results are stored within moments, so it looks again soon.
    void rest() {
        const bool lull = work_.activity.wait_for_lull(rest_, job_.stop_token());
        rest_ = lull ? Duration{1} : std::min(2 * rest_, Duration{100});
        sleep_unless_stopped(Duration{lull ? 1 : 0}, job_.stop_token());
    }

    Work& work_;
    Job& job_;
    Caller caller_;
    Ledger ledger_;
    std::optional<Pairing> pairing_;
    std::optional<Error> failure_;
    SteadyTime count_at_ = std::chrono::steady_clock::now() + counting_period;
    Duration rest_{1};
};

}  // namespace

JobResult run_listing(Work& work, Job& job) {
    const Result<> listed = decode<Ledger>(job.last_checkpoint().value_or("{}")).and_then([&](Ledger ledger) {
        return Lister(work, job, std::move(ledger)).run();
    });
    if (listed) {
        return "{}";
    }
    const Error& error = listed.error();
    if (error.kind == ErrorKind::cancelled) {
        return fail(error);
    }
    if (error.kind == ErrorKind::transient || error.kind == ErrorKind::unknown_outcome) {
        // It is the job store that is away.
        return job.postpone(work.context.options.backoff);
    }
    // The listing is never a dead letter: this process ends, and the next goes on from the same page.
    work.context.halt(error);
    return fail(Error::cancelled(error.message));
}

}  // namespace holdfast::transfer
