#pragma once

// What every Store must do. A new store passes these by being added to support/backend.cpp.

#include "jobs/store.hpp"
#include "support/backend_test.hpp"

namespace holdfast::testing {

using namespace std::chrono_literals;
using namespace holdfast::detail;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Ids = std::vector<std::string>;

/// Times in these tests are whole minutes, so that a server whose own timers run on gives the same answers.
inline constexpr Duration test_lease = 10min;

/// A session, with the calls that the tests make of it.
class Claimer {
public:
    explicit Claimer(const Client& client, std::vector<std::string> queues = {"q"})
        : session(
              client.store()
                  .open_session({.queues = std::move(queues), .lease = test_lease, .alone_after_crashes = 2})
                  .value()) {}

    ExchangeReply exchange(const Exchange& request) const { return session->exchange(request).value(); }
    std::vector<Claim> claim(std::size_t count) const { return exchange({.slots = count}).claims; }
    Claim claim_one() const { return claim(1).at(0); }
    Ids claim_ids(std::size_t count) const {
        Ids ids;
        for (const Claim& claimed : claim(count)) {
            ids.push_back(claimed.lease.id);
        }
        return ids;
    }
    WriteStatus write(const Claim& job, Settlement settlement, std::optional<Changes> changes = {}) const {
        return exchange({.writes = {{.lease = job.lease,
                                     .settlement = std::move(settlement),
                                     .changes = std::move(changes)}}})
            .writes.at(0);
    }
    /// Claims the next job and settles it.
    void run_next(Settlement settlement = Complete{.result = "null"}) const {
        ASSERT_EQ(write(claim_one(), std::move(settlement)), WriteStatus::applied);
    }
    bool renew(const Claim& job) const { return exchange({.renewals = {job.lease}}).renewed.at(0); }
    void reclaim() const { exchange({.reclaim = Exchange::Reclaim::expired}); }

    std::unique_ptr<Session> session;
};

class Conformance : public BackendTest {
protected:
    std::string add(JobOptions options = {}, std::string data = "{}") const {
        return queue.add({.data = std::move(data), .opts = std::move(options)}).value();
    }
    JobRecord job(const std::string& id) const { return queue.get(id).value(); }
    Ids ids(JobState state) const { return ids_in(queue, state); }

    /// Lets the leases of all active jobs run out, and has another worker take the jobs back.
    void crash() const {
        backend->advance(test_lease);
        Claimer(client).reclaim();
    }

    /// "type id detail", for each event so far.
    std::vector<std::string> events() const {
        std::vector<std::string> lines;
        const EventPage page = queue.events("").value();
        for (const Event& event : page.events) {
            lines.push_back(std::string(to_string(event.type)) + " " + event.job_id + " " + event.detail);
            lines.back().erase(lines.back().find_last_not_of(' ') + 1);
        }
        return lines;
    }

    Client client = backend->open_on_manual_clock();
    Store& store = client.store();
    Queue queue = client.queue("q");
    Claimer worker{client};
};

}  // namespace holdfast::testing
