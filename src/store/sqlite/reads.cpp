#include "store/sqlite/reads.hpp"

#include <limits>

#include <fmt/core.h>

#include <holdfast/jobs/limits.hpp>

#include "core/text.hpp"
#include "store/sqlite/job_row.hpp"

namespace holdfast::detail::sqlite {
namespace {

JobRecord read_record(Transaction& tx, Key key, bool brief) {
    JobRecord job;
    List list = 0;
    WallTime rank;
    JobRef parent;
    // SQLite reads a large column only if it is asked for.
    Rows rows = tx.db.query(
        "SELECT custom_id, name, list, rank, error, attempts, crashes, output_pieces, created_at, started_at,"
        " finished_at, jobs.tenant, parent_queue, parent_id, iif(?2, NULL, data), iif(?2, NULL, options),"
        " iif(?2, NULL, result), iif(?2, NULL, checkpoint), iif(?2, NULL, progress)"
        " FROM states JOIN jobs USING (key) WHERE key = ?1",
        key, brief);
    if (!rows.next(job.id, job.name, list, rank, job.error, job.attempts_made, job.crashes, job.output_pieces,
                   job.created_at, job.started_at, job.finished_at, job.tenant, parent.queue, parent.id,
                   job.data, job.options, job.result, job.checkpoint, job.progress)) {
        throw BadResult(Error::permanent("the store is damaged: half of a job is missing"));
    }
    complete_id(job.id, key);
    job.state = state_of(list);
    if (job.state == JobState::delayed) {
        job.due_at = rank;
    }
    if (!parent.id.empty()) {
        job.parent = std::move(parent);
    }
    return job;
}

/// A place in the index of lists.
struct Place {
    List list = 0;
    std::int64_t rank = 0;
    Key key = 0;
};

Place start_of(QueueId queue, const JobQuery& query) {
    using Range = std::numeric_limits<std::int64_t>;
    if (query.after.empty()) {
        return query.reverse ? Place{.list = last_list_of(queue, query.state),
                                     .rank = Range::max(),
                                     .key = Range::max()}
                             : Place{.list = list_of(queue, query.state), .rank = Range::min(), .key = 0};
    }
    const auto parts = split(query.after, ' ');
    const auto part = [&](std::size_t index) {
        return parts.size() == 3 ? parse_number<std::int64_t>(parts[index]) : std::nullopt;
    };
    if (part(0) < list_of(queue, query.state) || part(0) > last_list_of(queue, query.state) || !part(1) ||
        !part(2)) {
        throw BadResult(Error::invalid_input("`after` is not the position of a job in this queue and state"));
    }
    return {.list = *part(0), .rank = *part(1), .key = *part(2)};
}

/// In two parts, because SQLite would not seek by key among a million jobs that are due at the same time.
struct PageQueries {
    std::string same_rank;
    std::string later_ranks;

    PageQueries(bool reverse, std::string_view source) {
        const std::string select = fmt::format("SELECT list, rank, key FROM states {} ", source);
        same_rank = select + (reverse ? "list = ?2 AND rank = ?3 AND key < ?4 ORDER BY key DESC"
                                      : "list = ?2 AND rank = ?3 AND key > ?4 ORDER BY key");
        later_ranks =
            select + (reverse
                          ? "(list, rank) < (?2, ?3) AND list >= ?4 ORDER BY list DESC, rank DESC, key DESC"
                          : "(list, rank) > (?2, ?3) AND list <= ?4 ORDER BY list, rank, key");
    }
};

const PageQueries& page_queries(const JobQuery& query) {
    const auto both_ways = [](std::string_view source) {
        return std::array{PageQueries(false, source), PageQueries(true, source)};
    };
    static const auto all = both_ways("WHERE");
    static const auto active = both_ways("WHERE tenant = ?1 AND");
    static const auto others =
        both_ways("INDEXED BY states_by_tenant WHERE tenant = ?1 AND token IS NULL AND");
    const auto& of_tenant = query.state == JobState::active ? active : others;
    return (query.tenant.empty() ? all : of_tenant).at(query.reverse ? 1 : 0);
}

}  // namespace

std::vector<std::optional<JobRecord>> get_jobs(Transaction& tx, const std::string& name,
                                               std::span<const std::string> ids, bool brief) {
    const QueueRow* queue = tx.find_queue(name);
    std::vector<std::optional<JobRecord>> jobs;
    for (const std::string& id : ids) {
        const auto key = queue ? find_key(tx, *queue, id) : std::nullopt;
        jobs.push_back(key ? std::optional(read_record(tx, *key, brief)) : std::nullopt);
    }
    return jobs;
}

std::vector<std::optional<WallTime>> read_creation_times(Transaction& tx, const std::string& name,
                                                         std::span<const std::string> ids) {
    const QueueRow* queue = tx.find_queue(name);
    std::vector<std::optional<WallTime>> times;
    times.reserve(ids.size());
    for (const std::string& id : ids) {
        const auto key = queue ? find_key(tx, *queue, id) : std::nullopt;
        times.push_back(key ? tx.db.value<WallTime>("SELECT created_at FROM jobs WHERE key = ?", *key)
                            : std::nullopt);
    }
    return times;
}

std::vector<JobRecord> list_jobs(Transaction& tx, const std::string& name, const JobQuery& query) {
    std::vector<JobRecord> jobs;
    const QueueRow* queue = tx.find_queue(name);
    const TenantRow* tenant = query.tenant.empty() ? nullptr : tx.tenants.find(query.tenant);
    if (!queue || (!tenant && !query.tenant.empty())) {
        return jobs;
    }
    const Place start = start_of(queue->id, query);
    std::size_t bytes = 0;
    const auto take = [&](Rows rows) {
        for (Place at;
             jobs.size() < query.limit && bytes < bytes_per_call && rows.next(at.list, at.rank, at.key);) {
            JobRecord& job = jobs.emplace_back(read_record(tx, at.key, query.brief));
            job.position = fmt::format("{} {} {}", at.list, at.rank, at.key);
            bytes += job.data.size() + (job.result ? job.result->size() : 0);
        }
    };
    const PageQueries& sql = page_queries(query);
    const TenantId owner = tenant ? tenant->id : 0;
    take(tx.db.query(sql.same_rank.c_str(), owner, start.list, start.rank, start.key));
    take(tx.db.query(sql.later_ranks.c_str(), owner, start.list, start.rank,
                     query.reverse ? list_of(queue->id, query.state) : last_list_of(queue->id, query.state)));
    return jobs;
}

ChildPage list_children(Transaction& tx, const JobRef& job, bool only_pending, const std::string& page) {
    ChildPage found;
    const auto parent = find_job(tx, job);
    if (!parent || (only_pending && parent->pending_children == 0)) {
        return found;
    }
    // A queue's name has no colon.
    const std::string_view after = page;
    const auto colon = std::min(after.find(':'), after.size());
    const std::string_view after_queue = after.substr(0, colon);
    const std::string_view after_id = after.substr(std::min(colon + 1, after.size()));
    Rows rows = tx.db.query(
        "SELECT queue, id, outcome, value FROM children WHERE parent = ? AND (queue, id) > (?, ?)"
        " AND (NOT ? OR outcome = ?) ORDER BY queue, id",
        parent->key, after_queue, after_id, only_pending, Child::Outcome::pending);
    std::size_t bytes = 0;
    for (Child child;
         found.next.empty() && rows.next(child.job.queue, child.job.id, child.outcome, child.value);) {
        bytes += child.value.size();
        found.children.push_back(child);
        if (found.children.size() == limits::jobs_per_commit || bytes >= bytes_per_call) {
            found.next = fmt::format("{}:{}", child.job.queue, child.job.id);
        }
    }
    return found;
}

}  // namespace holdfast::detail::sqlite
