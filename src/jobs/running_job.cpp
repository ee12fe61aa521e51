#include "jobs/running_job.hpp"

#include <ranges>

#include <holdfast/core/log.hpp>
#include <holdfast/core/units.hpp>

#include "core/random.hpp"
#include "core/try.hpp"
#include "jobs/changes.hpp"
#include "jobs/json_text.hpp"
#include "jobs/options_json.hpp"
#include "jobs/queue_state.hpp"
#include "jobs/turns.hpp"

namespace holdfast {

JobResult Job::stopped() const {
    constexpr auto causes = std::to_array<std::string_view>(
        {"its handler", "a shutdown", "its timeout", "a cancellation", "its loss"});
    return fail(
        Error::cancelled("stopped by " + std::string(causes.at(static_cast<std::size_t>(stop_reason())))));
}

namespace detail {

bool RunningJob::begin() {
    auto ready = get_ready();
    if (ready && claim_.doom) {
        const Fail doomed{
            .reason = *claim_.doom, .keep = this_attempt().keep_failed(), .uses_attempt = false};
        host_.settle(*this, {.lease = lease(), .settlement = doomed});
        return false;
    }
    if (ready && (host_.shutting_down() || stop_requested())) {
        host_.settle(*this, {.lease = lease(), .settlement = HandBack{}});
        return false;
    }
    if (ready && options_.timeout > Duration{}) {
        host_.limit_time(*this, options_.timeout);
    }
    try {
        for (const Interceptor& interceptor : host_.options().interceptors) {
            if (ready) {
                const TraceScope scope = trace_scope();
                ready = interceptor(*this).map(
                    [this](AfterHandler after) { after_.push_back(std::move(after)); });
            }
        }
    } catch (...) {
        ready = fail(current_error());
    }
    if (!ready) {
        finish(fail(ready.error()));
    }
    return ready.has_value();
}

Result<> RunningJob::get_ready() {
    if (claim_.schedule) {
        // Before anything that could fail the job, or the schedule would end with it.
        const JobRef self{.queue = queue_.name(), .id = id()};
        if (auto advanced = advance_schedule(queue_.client().store(), self, *claim_.schedule); !advanced) {
            // The turn is postponed, for the store to come back or for a worker that knows the rule.
            const Error error = advanced.error().within("cannot add the schedule's next turn");
            holdfast::log(LogLevel::warning, error.message,
                          {{"queue", self.queue}, {"schedule", *claim_.schedule}});
            return fail(Error::refused(error.message));
        }
    }
    options_ = HOLDFAST_TRY(decode_options(claim_.options));
    options_.attempts = host_.options().attempts.value_or(options_.attempts);
    options_.timeout = host_.options().timeout.value_or(options_.timeout);
    return claim_.foreign ? validate_json("the payload", data(), data().size()) : Result<>();
}

void RunningJob::finish(JobResult result) {
    // A handler that was aborted may return a result only because it gave up.
    if (result && abort_.stop_requested() && stop_requested()) {
        result = stopped();
    }
    for (const AfterHandler& after : std::views::reverse(after_)) {
        try {
            if (after) {
                const TraceScope scope = trace_scope();
                after(result);
            }
        } catch (...) {
            result = fail(current_error());
        }
    }
    after_.clear();
    auto write = result ? settle_success(*std::move(result)) : fail(result.error());
    if (!write) {
        const double random = random_fraction();
        write = JobWrite{.lease = lease(),
                         .settlement = settle_failure(this_attempt(), write.error(), random),
                         .holdup = holdup_for(this_attempt(), write.error(), random)};
    }
    if (!unsent_output_.empty()) {
        (write->changes ? *write->changes : write->changes.emplace()).output = std::move(unsent_output_);
    }
    host_.settle(*this, *std::move(write));
}

Result<JobWrite> RunningJob::settle_success(std::string result) {
    JobWrite write{.lease = lease()};
    if (with_result_) {
        write.changes = HOLDFAST_TRY(prepare_changes(*this, std::move(*with_result_), claim_.cursor_version));
    }
    if (rerun_) {
        write.settlement = *rerun_;
        return write;
    }
    if (result.empty()) {
        result = "null";
    } else {
        HOLDFAST_TRY(
            validate_json("the handler's result", result, queue_.state().client.max_payload_bytes()));
    }
    write.settlement = Complete{.result = std::move(result), .keep = this_attempt().keep_completed()};
    return write;
}

JobWrite RunningJob::settle_again(WriteStatus status, JobWrite refused) const {
    JobWrite write{.lease = lease(),
                   .settlement = settle_failure(this_attempt(), write_error(status), random_fraction())};
    if (refused.changes) {
        write.changes = Changes{.output = std::move(refused.changes->output)};
    }
    return write;
}

Attempt RunningJob::this_attempt() const {
    return {.job = options_,
            .worker = host_.options(),
            .number = attempt() - std::min(claim_.earlier_attempts, claim_.attempts_made),
            .postponements = claim_.postponements,
            .stop = stop_reason()};
}

StopReason RunningJob::stop_reason() const {
    const StopReason reason = stop_reason_;
    return reason == StopReason::timeout && in_time_ ? StopReason::none : reason;
}

void RunningJob::stop(StopReason reason, bool abort) {
    // A shutdown is only a request, so a later reason takes its place.
    StopReason known = stop_reason_;
    while ((known == StopReason::none || known == StopReason::shutdown) &&
           !stop_reason_.compare_exchange_weak(known, reason)) {
    }
    if (abort || reason != StopReason::shutdown) {
        abort_.request_stop();
    }
    stop_.request_stop();
}

Result<> RunningJob::commit(Commit changes) {
    Result<> outcome;
    send(std::move(changes), [&outcome](Result<> stored) { outcome = std::move(stored); }, true);
    if (!outcome && outcome.error().code == ErrorCode::job_lost) {
        stop(StopReason::lost);
    }
    return outcome;
}

void RunningJob::start_commit(Commit changes, std::function<void(Result<>)> done) {
    send(std::move(changes), std::move(done), false);
}

void RunningJob::send(Commit commit, std::function<void(Result<>)> done, bool wait) {
    auto changes = prepare_changes(*this, std::move(commit), claim_.cursor_version);
    if (!changes) {
        done(fail(changes.error()));
        return;
    }
    changes->output = std::exchange(unsent_output_, {});
    auto written = [this, done = std::move(done)](WriteStatus status, JobWrite& write) {
        if (status != WriteStatus::applied) {
            unsent_output_ = std::move(write.changes->output);
            done(fail(write_error(status)));
            return;
        }
        remember(*write.changes);
        done({});
    };
    host_.write(*this, *std::move(changes), std::move(written), wait);
}

void RunningJob::remember(Changes& stored) {
    unsent_bytes_ = 0;
    if (stored.checkpoint && stored.checkpoint != claim_.checkpoint) {
        claim_.checkpoint = std::move(stored.checkpoint);
        claim_.postponements = 0;
    }
    if (stored.cursor) {
        claim_.postponements = stored.cursor->value == claim_.cursor ? claim_.postponements : 0;
        claim_.cursor = std::move(stored.cursor->value);
        ++claim_.cursor_version;
    }
    if (stored.data) {
        claim_.data = *std::move(stored.data);
    }
}

void RunningJob::commit_with_result(Commit changes) {
    if (!with_result_) {
        with_result_ = std::make_unique<Commit>();
    }
    merge_commit(*with_result_, std::move(changes));
}

Result<> RunningJob::append_output(std::string piece) {
    HOLDFAST_TRY(validate_size("a piece of output", piece.size(), limits::output_piece_bytes));
    // Small output rides along with the result, and so costs no commit of its own.
    constexpr std::size_t overhead_per_piece = 1024;
    unsent_bytes_ += piece.size() + overhead_per_piece;
    unsent_output_.push_back(std::move(piece));
    return unsent_bytes_ < limits::output_piece_bytes ? Result<>() : commit({});
}

JobResult RunningJob::postpone(Duration delay) {
    HOLDFAST_TRY(validate_duration("the postponement", delay));
    rerun_ = Postpone{.delay = delay};
    return {};
}

JobResult RunningJob::wait_for_children() {
    rerun_ = AwaitChildren{};
    return {};
}

}  // namespace detail
}  // namespace holdfast
