#include <fmt/core.h>

#include <holdfast/core/units.hpp>
#include <holdfast/postgres/diagnosis.hpp>
#include <holdfast/postgres/idempotency.hpp>
#include <holdfast/postgres/outbox.hpp>

namespace holdfast::postgres {
namespace {

Finding examine_outbox(const Pool& pool) {
    using Verdict = Finding::Verdict;
    const auto status = outbox_status(pool);
    if (!status) {
        return {"outbox", Verdict::fault, status.error().message};
    }
    if (status->set_aside > 0) {
        return {"outbox", Verdict::warning, fmt::format("events that are set aside: {}", status->set_aside),
                "See `holdfast outbox list`."};
    }
    if (status->oldest_pending_age > std::chrono::seconds{30}) {
        return {"outbox", Verdict::warning,
                "an event has waited for " + format_duration(status->oldest_pending_age),
                "See that a `holdfast relay` runs for its topic."};
    }
    return {"outbox", Verdict::ok, "no event is late or set aside"};
}

Finding examine_keys(const Pool& pool) {
    using Verdict = Finding::Verdict;
    const auto unknown = list_unknown_keys(pool);
    if (!unknown) {
        return {"keys", Verdict::fault, unknown.error().message};
    }
    if (!unknown->empty()) {
        return {"keys", Verdict::warning, "there are idempotency keys whose outcome is unknown",
                "See `holdfast keys list`."};
    }
    return {"keys", Verdict::ok, "no idempotency key's outcome is unknown"};
}

}  // namespace

std::vector<Finding> diagnose(const Pool& pool) {
    using Verdict = Finding::Verdict;
    const auto unsafe = pool.query(
        "select name from pg_settings where setting = 'off' and name in ('fsync', 'synchronous_commit', "
        "'full_page_writes') order by name");
    if (!unsafe) {
        return {{"reachable", Verdict::fault, unsafe.error().message}};
    }
    std::vector<Finding> findings;
    for (const Row& setting : *unsafe) {
        findings.push_back(
            {"persistence", Verdict::warning,
             setting.text(0) + " is off, so a crash can undo a commit, and an effect then repeats",
             "Turn it on."});
    }
    if (findings.empty()) {
        findings.push_back({"persistence", Verdict::ok, "commits are synced to the disk"});
    }
    findings.push_back(examine_outbox(pool));
    findings.push_back(examine_keys(pool));
    return findings;
}

}  // namespace holdfast::postgres
