// An order's flow: a job for each line, and then the order's own job again.

#include <holdfast/jobs/tenants.hpp>

#include "service.hpp"

namespace orders {
namespace {

using holdfast::Job;
using holdfast::JobResult;

struct Workflow {
    postgres::Pool pool;
    postgres::Effects effects;
    std::string retry_cycle;

    /// `work` must be harmless to commit twice.
    template <class Work>
    auto save(Work work) const {
        return pool.transact(work, {.idempotent = true}).map_error(wait_for_database);
    }

    JobResult fulfil_order(Job& job) const {
        const std::string order = Json::parse(job.data()).at("order");
        return job.last_checkpoint() ? close_order(job, order) : start_lines(job, order);
    }

    JobResult start_lines(Job& job, const std::string& order) const {
        const auto lines = save([&](postgres::Transaction& transaction) {
                               return transaction.query(
                                   "select id, sku, quantity from order_lines where order_id = $1", {order});
                           }).value();
        holdfast::Commit started{.checkpoint = "lines started"};
        for (const postgres::Row& line : lines) {
            const Json data{{"line", line.text(0)}, {"sku", line.text(1)}, {"quantity", line.integer(2)}};
            started.follow_ups.push_back(
                {.job = {.name = "fulfil-line",
                         .data = data.dump(),
                         .opts = {.tenant = job.options().tenant, .retry_cycle = retry_cycle}},
                 .child = true});
        }
        job.commit_with_result(std::move(started));
        return job.wait_for_children();
    }

    JobResult fulfil_line(Job& job) const {
        const std::string& tenant = job.options().tenant;
        const std::string line = Json::parse(job.data()).at("line");
        const JobResult shipped =
            effects.perform({.tenant = tenant, .key = line, .request = job.data()}, job);
        if (!shipped && shipped.error().kind != holdfast::ErrorKind::rejected) {
            // Only a call that surely had no effect uses an attempt. One in doubt waits for reconciliation,
            // and an incident fails this job, which holds the order until it is repaired.
            return fail(shipped.error());
        }
        // A rejection is a business answer: the flow goes on.
        return save([&](postgres::Transaction& transaction) -> JobResult {
            const char* state = shipped ? "FULFILLED" : "REJECTED";
            if (transaction
                    .query("update order_lines set state = $2 where id = $1 and state = 'OPEN'",
                           {line, state})
                    .value()
                    .affected() > 0) {
                audit(transaction, tenant, line, shipped ? "line-fulfilled" : "line-rejected");
            }
            return Json(state).dump();
        });
    }

    JobResult close_order(Job& job, const std::string& order) const {
        return save([&](postgres::Transaction& transaction) -> JobResult {
            const auto closed = transaction.query(R"sql(
                update orders set state = (
                    select case when bool_and(state = 'FULFILLED') then 'FULFILLED'
                                when bool_or(state = 'FULFILLED') then 'PARTLY_FULFILLED' else 'REJECTED' end
                    from order_lines where order_id = $1)
                where id = $1 and state = 'ACCEPTED')sql",
                                                  {order});
            if (closed.value().affected() > 0) {
                audit(transaction, job.options().tenant, order, "order-closed");
            }
            return {};
        });
    }
};

}  // namespace

void run_worker(const Settings& settings, const holdfast::Shutdown& shutdown) {
    std::ignore = holdfast::parse_retry_cycle(settings["--retry-cycle"]).value();
    const auto catalog = policy::Catalog::load(settings["--policies"]).value();
    const holdfast::Client& client = settings.store();
    check(holdfast::Tenants(client).apply(holdfast::TenantConfig::load(settings["--policies"]).value()));

    const postgres::Pool pool = open_database(settings);
    const Workflow flow{.pool = pool,
                        .effects = postgres::Effects::create(pool, fulfilment(settings, catalog)).value(),
                        .retry_cycle = settings["--retry-cycle"]};
    holdfast::Router router;
    router.on("fulfil-order", [&](Job& job) { return flow.fulfil_order(job); })
        .on("fulfil-line", [&](Job& job) { return flow.fulfil_line(job); })
        .on("reconcile", flow.effects.reconciler());

    holdfast::Worker worker({client.queue(order_queue), flow.effects.schedule_reconciliation(client).value()},
                            router,
                            {.concurrency = 16,
                             .lease = settings.duration("--lease"),
                             .keep_completed = {.age = std::chrono::days{7}}});
    std::ignore = worker.run(shutdown).value();
}

}  // namespace orders
