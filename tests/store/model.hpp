#pragma once

#include <map>
#include <set>

#include "store/conformance.hpp"

namespace holdfast::testing {

/// One queue, as the guarantees describe it: small enough to be plainly right.
class Model {
public:
    struct Job {
        JobState state = JobState::waiting;
        std::string tenant{};
        std::uint32_t priority = 0;
        WallTime due{};
        /// While active: which claim has it.
        int owner = 0;
        std::uint64_t token = 0;
        Duration lease_end{};
        bool alone = false;
        bool doomed = false;
        std::uint32_t attempts = 0;
        std::uint32_t crashes = 0;
        std::optional<std::string> checkpoint{};
        std::string parent{};
        std::set<std::string> pending{};
    };

    struct Tenant {
        std::uint32_t concurrency = 0;
        bool paused = false;
        WallTime cooldown_until{};
    };

    template <class Wanted>
    [[nodiscard]] std::set<std::string> jobs_of(const std::string& tenant, Wanted wanted) const {
        std::set<std::string> ids;
        for (const auto& [id, job] : jobs) {
            if (job.tenant == tenant && wanted(job.state)) {
                ids.insert(id);
            }
        }
        return ids;
    }

    [[nodiscard]] std::size_t active(const std::string& tenant) const {
        return jobs_of(tenant, [](JobState state) { return state == JobState::active; }).size();
    }

    [[nodiscard]] bool holds(const std::string& name, WallTime now) const {
        const Tenant tenant = tenants.contains(name) ? tenants.at(name) : Tenant{};
        return tenant.paused || tenant.cooldown_until > now ||
               (tenant.concurrency > 0 && active(name) >= tenant.concurrency);
    }

    void add(const NewJob& added, WallTime now) {
        const JobOptions& options = added.spec.opts;
        const Job job{.state = options.delay > 0s ? JobState::delayed : JobState::waiting,
                      .tenant = options.tenant,
                      .priority = options.priority,
                      .due = now + options.delay,
                      .parent = added.parent ? added.parent->id : ""};
        if (jobs.emplace(options.id, job).second && added.parent) {
            jobs.at(job.parent).pending.insert(options.id);
        }
    }

    [[nodiscard]] bool owns(int owner, const Lease& lease) const {
        const auto job = jobs.find(lease.id);
        return job != jobs.end() && job->second.state == JobState::active && job->second.owner == owner &&
               job->second.token == lease.token;
    }

    WriteStatus write(int owner, const JobWrite& write, WallTime now) {
        if (!owns(owner, write.lease)) {
            return WriteStatus::lost;
        }
        Job& job = jobs.at(write.lease.id);
        const Changes changes = write.changes.value_or(Changes{});
        const bool spawns = !changes.follow_ups.empty() && changes.follow_ups.front().parent;
        if (std::holds_alternative<Complete>(write.settlement) && (spawns || !job.pending.empty())) {
            return WriteStatus::children_pending;
        }
        if (changes.cursor && changes.cursor->read_version != cursor.version) {
            return WriteStatus::cursor_moved;
        }
        if (changes.cursor || (changes.checkpoint && changes.checkpoint != job.checkpoint)) {
            job.crashes = 0;
            job.alone = false;
        }
        job.checkpoint = changes.checkpoint ? changes.checkpoint : job.checkpoint;
        if (changes.cursor) {
            cursor = {.value = changes.cursor->value, .version = cursor.version + 1};
        }
        for (const NewJob& follow_up : changes.follow_ups) {
            add(follow_up, now);
        }
        if (write.holdup && !job.tenant.empty()) {
            WallTime& until = tenants[job.tenant].cooldown_until;
            until = std::max(until, now + write.holdup->wait);
        }
        settle(write.lease.id, write.settlement, now);
        return WriteStatus::applied;
    }

    static void crash(Job& job) {
        ++job.crashes;
        job.state = job.alone || job.doomed ? JobState::failed : JobState::waiting;
        job.doomed = false;
    }

    OperationStatus operate(Operation operation, const std::string& id) {
        if (!jobs.contains(id)) {
            return OperationStatus::not_found;
        }
        Job& job = jobs.at(id);
        if (operation == Operation::cancel && !is_finished(job.state)) {
            job.doomed = job.state == JobState::active;
            job.state = job.doomed ? job.state : JobState::failed;
        } else if (operation == Operation::retry && job.state == JobState::failed) {
            job.state = job.pending.empty() ? JobState::waiting : JobState::waiting_children;
            job.crashes = 0;
        } else if (operation == Operation::remove && job.state != JobState::active) {
            leave_parent(id);
            jobs.erase(id);
        } else {
            return OperationStatus::wrong_state;
        }
        return OperationStatus::done;
    }

    std::map<std::string, Job> jobs;
    std::map<std::string, Tenant> tenants;
    Cursor cursor;
    bool paused = false;

private:
    void settle(const std::string& id, const Settlement& settlement, WallTime now) {
        Job& job = jobs.at(id);
        if (std::holds_alternative<Continue>(settlement)) {
            return;
        }
        const bool doomed = std::exchange(job.doomed, false);
        const auto* retry = std::get_if<Retry>(&settlement);
        if (std::holds_alternative<Complete>(settlement)) {
            ++job.attempts;
            job.state = JobState::completed;
            leave_parent(id);
        } else if (doomed || std::holds_alternative<Fail>(settlement)) {
            job.attempts += std::holds_alternative<Fail>(settlement) ? 1U : 0U;
            job.state = JobState::failed;
        } else if (retry || std::holds_alternative<Postpone>(settlement)) {
            job.attempts += retry ? 1U : 0U;
            job.due = now + (retry ? retry->delay : std::get<Postpone>(settlement).delay);
            job.state = job.due > now ? JobState::delayed : JobState::waiting;
        } else {
            const bool waits = std::holds_alternative<AwaitChildren>(settlement) && !job.pending.empty();
            job.state = waits ? JobState::waiting_children : JobState::waiting;
        }
    }

    void leave_parent(const std::string& id) {
        const auto found = jobs.find(jobs.at(id).parent);
        if (found != jobs.end() && found->second.pending.erase(id) > 0 && found->second.pending.empty() &&
            found->second.state == JobState::waiting_children) {
            found->second.state = JobState::waiting;
        }
    }
};

}  // namespace holdfast::testing
