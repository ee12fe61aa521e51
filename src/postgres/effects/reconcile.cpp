// Asks the other side about calls that had no answer.

#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include "core/try.hpp"
#include "jobs/store.hpp"
#include "postgres/effects/state.hpp"

namespace holdfast::postgres {
namespace effects {
namespace {

constexpr std::string_view at_once = R"({"now":true})";

Queue reconciling_queue(const Client& client, std::string_view dependency) {
    return client.queue(fmt::format("reconcile-{}", dependency));
}

JobSpec reconciling_job(std::string_view data) {
    return {.name = "reconcile",
            .data = std::string(data),
            .opts = {.keep_completed = Retention{.count = 1000},
                     .keep_failed = Retention{.count = 1000},
                     .keep_logs = 100'000}};
}

class Reconciliation {
public:
    Reconciliation(const Effects::State& state, const ReconcileOptions& pass) : state_(state), pass_(pass) {}

    Result<ReconcileSummary> run() {
        const Rows due = HOLDFAST_TRY(
            state_.pool.query("select id from holdfast.effects where dependency = $1 and case state"
                              " when 'waiting' then opened_at <= now() - $2::interval"
                              " when 'sending' then due_at <= now()"
                              " when 'pending-confirmation' then due_at <= now() or $3"
                              " when 'incident' then unanswered > 0 and $3 end"
                              " and state not in ('confirmed', 'rejected') order by due_at limit 100000",
                              {options().dependency, options().max_wait, pass_.now}));
        for (const Row& row : due) {
            if (pass_.stop.stop_requested() || pass_.deadline.expired()) {
                break;
            }
            HOLDFAST_TRY(settle(row.integer(0)));
        }
        return summary_;
    }

private:
    [[nodiscard]] const EffectOptions& options() const { return state_.options; }

    Result<Changed> change(std::int64_t id, const Rule& rule) {
        Changed changed = HOLDFAST_TRY(state_.counted(change_effect(state_.pool, id, "reconciler", rule)));
        if (changed.moved) {
            ++summary_.changed;
            if (pass_.on_change) {
                pass_.on_change(changed.row, *changed.change);
            }
        }
        return changed;
    }

    Result<> settle(std::int64_t id) {
        HOLDFAST_TRY(change(id, [&](EffectRow& row) { return expire(row, options()); }));
        const Changed began =
            HOLDFAST_TRY(change(id, [&](EffectRow& row) { return begin_check(row, pass_.now, options()); }));
        if (!began.change) {
            return {};
        }
        Result<Verdict> verdict = state_.call_out(options().check, began.row,
                                                  {.operation = "check",
                                                   .idempotent = true,
                                                   .deadline = Deadline::after(options().timeout),
                                                   .stop = pass_.stop});
        if (verdict && verdict->detail.size() > max_effect_body) {
            verdict = fail(Error::permanent("the other side's answer is over 1 MiB"));
        }
        ++summary_.checked;
        state_.count("holdfast_effects_checks_total",
                     "Questions about a call that had no answer, by the reply.",
                     {{"verdict", std::string(verdict ? to_string(verdict->kind) : "failed")}});
        const EffectRow after = HOLDFAST_TRY(change(id, [&](EffectRow& row) {
                                    return end_check(row, began.row, verdict, options());
                                })).row;
        if (after.unanswered > 0 &&
            (after.state == EffectState::pending_confirmation || after.state == EffectState::incident)) {
            ++summary_.unresolved;
        }
        return {};
    }

    const Effects::State& state_;
    const ReconcileOptions& pass_;
    ReconcileSummary summary_;
};

Result<> count_open_effects(Effects::State& state) {
    const Rows rows = HOLDFAST_TRY(
        state.pool.query("select state, count(*) from holdfast.effects"
                         " where dependency = $1 and state not in ('confirmed', 'rejected') group by state",
                         {state.options.dependency}));
    std::map<std::string, std::int64_t> counts;
    for (const Row& row : rows) {
        counts[row.text(0)] = row.integer(1);
    }
    for (std::size_t at = 0; at < state.open.size(); ++at) {
        state.open.at(at) = counts[std::string(to_string(Effects::State::open_states.at(at)))];
    }
    return {};
}

Result<> delete_old_effects(const Effects::State& state) {
    if (state.options.keep) {
        HOLDFAST_TRY(state.pool.query(
            "delete from holdfast.effects where id in (select id from holdfast.effects where dependency = $1"
            " and state in ('confirmed', 'rejected') and not resume_job and changed_at < now() - $2::interval"
            " limit 10000 for update skip locked)",
            {state.options.dependency, *state.options.keep}));
    }
    return {};
}

/// Retries the jobs that failed on an incident which is now over.
Result<> resume_jobs(const Effects::State& state, Job& reconciling) {
    const Rows rows =
        HOLDFAST_TRY(state.pool.query("select id, job_queue, job_id, xmin::text from holdfast.effects"
                                      " where dependency = $1 and resume_job order by id limit 1000",
                                      {state.options.dependency}));
    for (const Row& row : rows) {
        const Queue queue = reconciling.queue().client().queue(row.text(1));
        const Result<JobRecord> job = queue.get(row.text(2));
        if (!job && job.error().code != ErrorCode::not_found) {
            return fail(job.error());
        }
        if (job && job->state == JobState::active) {
            // It may have read the incident, and be about to fail.
            continue;
        }
        if (job && job->state == JobState::failed && job->error != detail::cancelled_reason) {
            if (!queue.retry(job->id)) {
                // Another reconciler was first, or the store is away. The next turn finds out which.
                continue;
            }
            HOLDFAST_TRY(reconciling.log(
                fmt::format("effect {}: retried job {} in {}", row.integer(0), job->id, queue.name())));
        }
        // If the row has changed meanwhile, the flag may be a newer incident's.
        HOLDFAST_TRY(state.pool.query(
            "update holdfast.effects set resume_job = false where id = $1 and xmin::text = $2",
            {row.integer(0), row.text(3)}));
    }
    return {};
}

}  // namespace
}  // namespace effects

Result<ReconcileSummary> Effects::reconcile(const ReconcileOptions& options) const {
    HOLDFAST_TRY(effects::refuse_open_transaction());
    const ReconcileSummary summary = HOLDFAST_TRY(effects::Reconciliation(*state_, options).run());
    HOLDFAST_TRY(effects::count_open_effects(*state_));
    HOLDFAST_TRY(effects::delete_old_effects(*state_));
    return summary;
}

PlainHandler Effects::reconciler() const {
    return [self = *this](Job& job) -> JobResult {
        const auto log_line = [&](const Effect& effect, const EffectChange& change) {
            // The audit trail has it in any case, and a job that is lost is told to stop.
            std::ignore = job.log(fmt::format("effect {} ({}): {}, now {}", effect.id, change.external_key,
                                              change.event, to_string(change.state)));
        };
        const bool now = boost::json::parse(job.data()) == boost::json::parse(effects::at_once);
        // A turn makes way for the next, so that turns do not pile up behind a slow dependency.
        const Duration turn =
            std::max<Duration>(self.state_->options.reconcile_every, std::chrono::seconds{1});
        const ReconcileSummary summary =
            HOLDFAST_TRY(self.reconcile({.now = now,
                                         .on_change = log_line,
                                         .deadline = now ? Deadline() : Deadline::after(turn),
                                         .stop = job.stop_token()}));
        if (job.stop_requested()) {
            return job.stopped();
        }
        HOLDFAST_TRY(effects::resume_jobs(*self.state_, job));
        return fmt::format(R"({{"checked":{},"changed":{},"unresolved":{}}})", summary.checked,
                           summary.changed, summary.unresolved);
    };
}

Result<Queue> Effects::schedule_reconciliation(const Client& client) const {
    Queue queue = effects::reconciling_queue(client, state_->options.dependency);
    HOLDFAST_TRY(queue.set_schedule("reconcile", {.every = state_->options.reconcile_every},
                                    effects::reconciling_job("{}")));
    return queue;
}

Result<JobRef> request_reconciliation(const Client& client, const std::string& dependency) {
    HOLDFAST_TRY(effects::validate_dependency(dependency));
    const Queue queue = effects::reconciling_queue(client, dependency);
    if (HOLDFAST_TRY(queue.schedules()).empty()) {
        return fail(Error::not_found(fmt::format("no worker of this store reconciles '{}'", dependency)));
    }
    return JobRef{.queue = queue.name(),
                  .id = HOLDFAST_TRY(queue.add(effects::reconciling_job(effects::at_once)))};
}

}  // namespace holdfast::postgres
