// Failed jobs, grouped by their reason.

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "core/try.hpp"
#include "dashboard/scan.hpp"
#include "dashboard/words.hpp"
#include "jobs/store.hpp"

namespace holdfast::dashboard {
namespace {

/// Newest first, so that a job which is retried and fails again is behind the cursor, and is not met twice.
JobQuery dead_letter_query() {
    return {.state = JobState::failed, .limit = 200, .reverse = true, .brief = true};
}

struct ReasonGroup {
    JobRecord newest{};
    std::optional<WallTime> oldest_at{};
    std::uint64_t count = 0;
    std::map<std::string, std::uint64_t> tenants{};

    [[nodiscard]] std::string json(std::string_view reason) const {
        std::vector<std::string> by_tenant;
        by_tenant.reserve(tenants.size());
        for (const auto& [tenant, jobs] : tenants) {
            by_tenant.push_back(JsonLine().text("tenant", tenant).number("count", jobs).str());
        }
        JsonLine line;
        line.text("reason", reason).number("count", count).list("tenants", by_tenant);
        line.time("newest_at", newest.finished_at).time("oldest_at", oldest_at).text("newest_id", newest.id);
        return line.str();
    }
};

}  // namespace

Answer get_dead_letters(const Call& call) {
    constexpr std::size_t most_groups = 200;
    std::map<std::string, ReasonGroup> groups;
    const Scanned scanned = HOLDFAST_TRY(scan_jobs(call, dead_letter_query(), [&](JobRecord& job) {
        ReasonGroup& group = groups[reason_of(job.error.value_or(""))];
        group.oldest_at = job.finished_at;
        if (!job.tenant.empty()) {
            ++group.tenants[job.tenant];
        }
        if (++group.count == 1) {
            group.newest = std::move(job);
        }
        return groups.size() < most_groups;
    }));
    std::vector<std::string> listed;
    listed.reserve(groups.size());
    for (const auto& [reason, group] : groups) {
        listed.push_back(group.json(reason));
    }
    return scanned.json().list("groups", listed);
}

Answer retry_dead_letters(const Call& call) {
    const auto reason = call.given.find("reason");
    std::vector<std::string> ids;
    const Scanned scanned = HOLDFAST_TRY(scan_jobs(call, dead_letter_query(), [&](JobRecord& job) {
        if (!reason || reason_of(job.error.value_or("")) == *reason) {
            ids.push_back(std::move(job.id));
        }
        return ids.size() < limits::jobs_per_commit;
    }));
    std::ranges::reverse(ids);
    const std::string queue = HOLDFAST_TRY(call.queue()).name();
    const auto statuses =
        HOLDFAST_TRY(call.client.store().operate(queue, detail::Operation::retry, ids, JobState::failed));
    const auto done = static_cast<std::uint64_t>(std::ranges::count(statuses, detail::OperationStatus::done));
    // Only its first step, as a long run would push all else out of that log.
    if (call.given.find("after").value_or("").empty() && (done > 0 || scanned.next)) {
        const std::string tenant = call.given.find("tenant").value_or("");
        call.record(fmt::format("{} dead letters in queue '{}'{}{}",
                                scanned.next ? "began to retry" : fmt::format("retried {}", done), queue,
                                tenant.empty() ? "" : fmt::format(" of tenant '{}'", tenant),
                                reason ? ", with the reason: " + *reason : ""));
    }
    return scanned.json().number("done", done);
}

}  // namespace holdfast::dashboard
