// Random operations, crashes and clock jumps, applied to a store and to the model, which must always agree.

#include "store/model.hpp"

#include <algorithm>
#include <random>

#include <holdfast/jobs/tenants.hpp>

#include "support/seed.hpp"

namespace holdfast::testing {
namespace {

class RandomRun {
public:
    RandomRun(Backend& backend, std::uint64_t seed, bool has_tenants)
        : backend_(backend), random_(seed), has_tenants_(has_tenants) {
        restart();
    }

    void step() {
        const int choice = pick(100);
        if (choice < 15) {
            add();
        } else if (choice < 72) {
            exchange(seats_.at(static_cast<std::size_t>(pick(3))));
        } else if (choice < 84) {
            operate();
        } else if (choice < 99) {
            disturb();
        } else {
            restart();
        }
        compare();
        if (has_tenants_) {
            compare(random_tenant());
        }
    }

    /// How often each kind of answer came, so that a run that tests nothing is noticed.
    std::map<WriteStatus, int> statuses;
    int reclaimed = 0;

private:
    /// A worker, with every lease that it was given and has not settled: the stale ones too.
    struct Seat {
        int owner = 0;
        std::optional<Claimer> claimer;
        std::vector<Claim> claims;
    };

    int pick(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }
    bool one_in(int count) { return pick(count) == 0; }
    Duration minutes() { return one_in(2) ? 0min : 1min * pick(15); }
    std::string fresh_id() { return "j" + std::to_string(++last_id_); }
    std::string recent_id() { return "j" + std::to_string(last_id_ - pick(20)); }
    std::string random_tenant() { return "t" + std::to_string(pick(3)); }
    Store& store() { return client_->store(); }

    void replace(Seat& seat) {
        dead_.insert(seat.owner);
        seat.claimer.emplace(*client_);
        seat.owner = ++last_owner_;
        seat.claims.clear();
    }

    /// Every process dies, and the store is opened anew.
    void restart() {
        std::ranges::for_each(seats_, [](Seat& seat) { seat.claimer.reset(); });
        client_.reset();
        client_ = backend_.open_on_manual_clock();
        std::ranges::for_each(seats_, [this](Seat& seat) { replace(seat); });
    }

    NewJob random_job(std::optional<JobRef> parent) {
        // A parent's own delay would apply again when it is released, so only leaves have one.
        const Duration delay = one_in(3) ? minutes() : 0min;
        return make_job("q",
                        {.name = delay > 0s ? "leaf" : "job",
                         .opts = {.id = fresh_id(),
                                  .tenant = has_tenants_ && !one_in(4) ? random_tenant() : "",
                                  .delay = delay,
                                  .priority = static_cast<std::uint32_t>(pick(3)),
                                  .partition = partition_}},
                        std::move(parent));
    }

    void add() {
        std::vector<NewJob> jobs{random_job({}), random_job({})};
        if (const std::string id = recent_id(); model_.jobs.contains(id)) {
            jobs.push_back(make_job("q", {.opts = {.id = id}}));
        }
        ASSERT_TRUE(succeeds(store().add(jobs, {})));
        std::ranges::for_each(jobs, [this](const NewJob& job) { model_.add(job, backend_.now()); });
    }

    JobWrite random_write(const Claim& claim) {
        const std::array<Settlement, 9> settlements{Continue{},
                                                    Continue{},
                                                    Complete{.result = "1"},
                                                    Complete{.result = "1"},
                                                    Fail{.reason = "x"},
                                                    Retry{.reason = "x", .delay = minutes()},
                                                    Postpone{.delay = minutes()},
                                                    HandBack{},
                                                    AwaitChildren{}};
        JobWrite write{.lease = claim.lease, .settlement = settlements.at(static_cast<std::size_t>(pick(9)))};
        if (has_tenants_ && write.settles() && one_in(12)) {
            write.holdup = Holdup{.wait = minutes()};
        }
        if (one_in(2)) {
            Changes& changes = write.changes.emplace(Changes{.checkpoint = std::to_string(pick(2))});
            if (one_in(3)) {
                changes.cursor = {.partition = partition_,
                                  .value = std::to_string(random_()),
                                  .read_version = claim.cursor_version};
            }
            if (one_in(2)) {
                const bool child = claim.name != "leaf" && one_in(2);
                changes.follow_ups = {
                    random_job(child ? std::optional(JobRef{"q", claim.lease.id}) : std::nullopt)};
            }
        }
        return write;
    }

    void exchange(Seat& seat) {
        Exchange request{
            .reclaim = static_cast<Exchange::Reclaim>(pick(3)), .slots = 4, .held = seat.claims.size()};
        for (const Claim& claim : seat.claims) {
            if (one_in(2)) {
                request.writes.push_back(random_write(claim));
            } else if (one_in(2)) {
                request.renewals.push_back(claim.lease);
            }
        }
        const ExchangeReply reply = seat.claimer->exchange(request);
        for (std::size_t index = 0; const JobWrite& write : request.writes) {
            const WriteStatus status = reply.writes.at(index++);
            ASSERT_EQ(status, model_.write(seat.owner, write, backend_.now())) << write.lease.id;
            ++statuses[status];
            if (write.settles() && (status == WriteStatus::applied || status == WriteStatus::lost)) {
                std::erase_if(seat.claims, [&](const Claim& claim) {
                    return claim.lease.id == write.lease.id && claim.lease.token == write.lease.token;
                });
            }
        }
        for (std::size_t index = 0; const Lease& lease : request.renewals) {
            ASSERT_EQ(reply.renewed.at(index++), model_.owns(seat.owner, lease)) << lease.id;
            if (model_.owns(seat.owner, lease)) {
                model_.jobs.at(lease.id).lease_end = uptime_ + test_lease;
            }
        }
        reclaim(request.reclaim);
        check_claims(seat, reply);
    }

    void reclaim(Exchange::Reclaim which) {
        for (auto& [id, job] : model_.jobs) {
            const bool dead = backend_.sees_dead_sessions() && dead_.contains(job.owner) &&
                              which != Exchange::Reclaim::none;
            const bool expired = job.lease_end <= uptime_ && which == Exchange::Reclaim::expired;
            if (job.state == JobState::active && (dead || expired)) {
                Model::crash(job);
                ++reclaimed;
            }
        }
    }

    bool ready(const Model::Job& job) const {
        return !model_.paused &&
               (job.state == JobState::waiting ||
                (job.state == JobState::delayed && job.due <= backend_.now())) &&
               !model_.holds(job.tenant, backend_.now());
    }

    void check_claims(Seat& seat, const ExchangeReply& reply) {
        for (const Claim& claim : reply.claims) {
            Model::Job& job = model_.jobs.at(claim.lease.id);
            ASSERT_TRUE(ready(job)) << claim.lease.id;
            ASSERT_FALSE(std::ranges::any_of(model_.jobs, [&](const auto& other) {
                return other.second.tenant == job.tenant && other.second.priority < job.priority &&
                       ready(other.second);
            }));
            ASSERT_TRUE(tokens_.emplace(seat.owner, claim.lease.id, claim.lease.token).second);
            ASSERT_EQ(std::tie(claim.checkpoint, claim.cursor, claim.attempts_made),
                      std::tie(job.checkpoint, model_.cursor.value, job.attempts));
            ASSERT_EQ(claim.alone, job.crashes >= 2);
            ASSERT_TRUE(!claim.alone || (seat.claims.empty() && reply.claims.size() == 1));
            job.state = JobState::active;
            std::tie(job.owner, job.token, job.lease_end, job.alone) =
                std::tuple(seat.owner, claim.lease.token, uptime_ + test_lease, claim.alone);
            seat.claims.push_back(claim);
        }
        ASSERT_LE(seat.claims.size(), 4U);
        // No slot is left empty without a reason.
        const bool excused = seat.claims.size() == 4 || reply.more || reply.wants_idle_worker ||
                             (!reply.claims.empty() && reply.claims[0].alone);
        ASSERT_TRUE(excused ||
                    std::ranges::none_of(model_.jobs, [this](const auto& job) { return ready(job.second); }));
    }

    void operate() {
        const auto operation = static_cast<Operation>(pick(3));
        const std::string id = recent_id();
        ASSERT_EQ(store().operate("q", operation, {&id, 1}, {}).value().at(0), model_.operate(operation, id))
            << id;
    }

    void limit_tenant() {
        const std::string name = random_tenant();
        const Tenants tenants(*client_);
        Model::Tenant& tenant = model_.tenants[name];
        if (one_in(2)) {
            tenant.concurrency = static_cast<std::uint32_t>(pick(3));
            check(tenants.set(name, {.weight = 1 + pick(3), .concurrency = tenant.concurrency}));
        } else if (one_in(3)) {
            tenant.paused = true;
            check(tenants.pause(name));
        } else {
            tenant = {.concurrency = tenant.concurrency};
            check(tenants.resume(name));
        }
    }

    void disturb() {
        const int choice = pick(has_tenants_ ? 14 : 10);
        if (choice < 5) {
            const Duration time = minutes();
            backend_.advance(time);
            uptime_ += time;
        } else if (choice < 7) {
            backend_.step_clock(1min * (pick(61) - 30));
        } else if (choice < 9) {
            replace(seats_.at(static_cast<std::size_t>(pick(3))));
        } else if (choice >= 10) {
            limit_tenant();
        } else {
            model_.paused = one_in(4);
            check(store().configure("q", {.paused = model_.paused}));
        }
    }

    /// Each job is in exactly one state, the model's.
    void compare() {
        const Queue queue = client_->queue("q");
        const QueueStatus status = queue.status().value();
        std::set<std::string> seen;
        for (const JobState state : job_states) {
            const auto found = queue.list({.state = state, .limit = 1000}).value();
            ASSERT_EQ(found.size(), status.count(state));
            for (const JobRecord& record : found) {
                ASSERT_TRUE(seen.insert(record.id).second && model_.jobs.contains(record.id)) << record.id;
                Model::Job& job = model_.jobs.at(record.id);
                // A store may promote a job whenever it is due.
                if (job.state == JobState::delayed && job.due <= backend_.now() &&
                    state == JobState::waiting) {
                    job.state = state;
                }
                ASSERT_EQ(
                    std::tie(state, record.state, record.checkpoint, record.attempts_made, record.crashes),
                    std::tie(job.state, job.state, job.checkpoint, job.attempts, job.crashes))
                    << record.id;
            }
        }
        ASSERT_EQ(seen.size(), model_.jobs.size());
        ASSERT_EQ(client_->cursor(partition_)->value, model_.cursor.value);
    }

    /// The tenant's counts and indexes have just its jobs.
    void compare(const std::string& tenant) {
        const auto yet_to_run = [](JobState state) {
            return state != JobState::active && !is_finished(state);
        };
        const TenantStatus status = Tenants(*client_).status(tenant).value();
        ASSERT_EQ(status.backlog, model_.jobs_of(tenant, yet_to_run).size()) << tenant;
        ASSERT_EQ(status.active, model_.active(tenant)) << tenant;
        for (const JobState state : job_states) {
            std::set<std::string> listed;
            const auto found = client_->queue("q")
                                   .list({.state = state, .limit = 1000, .brief = true, .tenant = tenant})
                                   .value();
            for (const JobRecord& record : found) {
                listed.insert(record.id);
            }
            ASSERT_EQ(listed, model_.jobs_of(tenant, [&](JobState its) { return its == state; })) << tenant;
        }
    }

    Backend& backend_;
    std::mt19937_64 random_;
    const bool has_tenants_;
    const Partition partition_{"space", "key"};
    std::optional<Client> client_;
    std::array<Seat, 3> seats_;
    Model model_;
    std::set<int> dead_;
    std::set<std::tuple<int, std::string, std::uint64_t>> tokens_;
    Duration uptime_{};
    int last_id_ = 0;
    int last_owner_ = 0;
};

class RandomOperations : public ::testing::TestWithParam<std::string> {};
HOLDFAST_ON_EVERY_BACKEND(RandomOperations);

TEST_P(RandomOperations, KeepTheGuarantees) {
    std::mt19937_64 seeds(test_seed(2027));
    std::map<WriteStatus, int> statuses;
    int reclaimed = 0;
    for (int round = 0; round < 8; ++round) {
        const auto backend = make_backend(GetParam());
        RandomRun run(*backend, seeds(), round % 3 > 0);
        for (int step = 0; step < 200; ++step) {
            ASSERT_NO_FATAL_FAILURE(run.step()) << "round " << round << ", step " << step;
        }
        statuses.merge(run.statuses);
        reclaimed += run.reclaimed;
    }
    EXPECT_EQ(statuses.size(), 4U)
        << "applied, lost, cursor_moved and children_pending must all have come up";
    EXPECT_GT(reclaimed, 20);
}

}  // namespace
}  // namespace holdfast::testing
