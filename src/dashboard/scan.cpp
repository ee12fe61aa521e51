#include "dashboard/scan.hpp"

#include "core/try.hpp"
#include "jobs/names.hpp"

namespace holdfast::dashboard {

JsonLine Scanned::json() const {
    return JsonLine().number("looked", looked).number("total", total).text("next", next);
}

Result<Scanned> scan_jobs(const Call& call, JobQuery query, const std::function<bool(JobRecord&)>& visit) {
    constexpr std::uint64_t most_jobs = 5000;
    const Queue queue = HOLDFAST_TRY(call.queue());
    query.after = call.given.find("after").value_or("");
    if (const auto tenant = call.given.find("tenant")) {
        // An empty one would stand for all.
        HOLDFAST_TRY(detail::validate_label("the tenant", *tenant));
        query.tenant = *tenant;
    }
    Scanned scanned{.total = HOLDFAST_TRY(queue.status()).count(query.state)};
    // It stops only on meeting a further job, so that a full last page does not promise another.
    bool enough = false;
    while (true) {
        std::vector<JobRecord> page = HOLDFAST_TRY(queue.list(query));
        if (page.empty()) {
            return scanned;
        }
        for (JobRecord& job : page) {
            if (enough) {
                scanned.next = query.after;
                return scanned;
            }
            query.after = job.position;
            enough = ++scanned.looked == most_jobs;
            enough = !visit(job) || enough;
        }
        enough = enough || call.budget.expired();
        query.limit = enough ? 1 : query.limit;
    }
}

}  // namespace holdfast::dashboard
