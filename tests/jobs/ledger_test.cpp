// The engine's ledger, driven by hand through outages and stalls.

#include "jobs/ledger.hpp"

#include "jobs/engine_test.hpp"

namespace holdfast::testing {
namespace {

using Reclaim = detail::Exchange::Reclaim;

class Books : public ::testing::Test, public detail::JobHost {
public:
    [[nodiscard]] const WorkerOptions& options() const override { return worker; }
    [[nodiscard]] bool shutting_down() const override { return false; }
    [[nodiscard]] int liveness_descriptor() const override { return -1; }
    [[nodiscard]] std::stop_token abandon_token() const override { return {}; }
    void limit_time(detail::RunningJob& /*job*/, Duration /*timeout*/) override {}
    void write(detail::RunningJob& /*job*/, detail::Changes /*changes*/, detail::WriteDone /*done*/,
               bool /*wait*/) override {}
    void settle(detail::RunningJob& job, detail::JobWrite write) override {
        ledger.settle(job, std::move(write));
    }

protected:
    /// Lets time pass, and makes one exchange that is answered with `reply`.
    detail::Exchange exchange(Duration later, detail::ExchangeReply reply = {}) {
        now += later;
        ledger.advance(now);
        detail::Exchange request = ledger.next_request(now);
        reply.renewed.resize(request.renewals.size(), true);
        ledger.apply(std::move(reply), now);
        return request;
    }

    /// How long it takes, at one exchange a second, until expired leases are reclaimed.
    Duration time_to_reclaim() {
        Duration waited{};
        while (exchange(1s).reclaim != Reclaim::expired && waited < 1min) {
            waited += 1s;
        }
        return waited;
    }

    WorkerOptions worker{.concurrency = 2};
    std::unique_ptr<Backend> backend = make_backend("sqlite");
    std::vector<Queue> queues{backend->open().queue("q")};
    detail::Vitals vitals{queues, worker};
    detail::Ledger ledger{*this, vitals, 1000};
    SteadyTime now{1h};
};

TEST_F(Books, DoNotTakeAJobThatIsDelayedForCenturiesToBeDue) {
    exchange(1s, {.next_due = std::chrono::years{300}});
    EXPECT_GT(ledger.next_due(), now);
}

TEST_F(Books, ReclaimExpiredLeasesOnlyAfterALeaseOfUnbrokenContact) {
    EXPECT_EQ(time_to_reclaim(), 10s);
    ledger.lose_contact();
    EXPECT_EQ(time_to_reclaim(), 10s);
    // As when the whole machine has slept.
    now += 1min;
    EXPECT_EQ(time_to_reclaim(), 10s);
}

TEST_F(Books, KeepAJobThroughAnOutageUntilTheStoreSaysThatItIsLost) {
    exchange(0s, {.claims = {{.lease = {.id = "1"}, .options = "{}"}}});
    std::vector<detail::RunningJob*> running;
    ledger.take_ready(1, running);
    EXPECT_EQ(exchange(1s).renewals.size(), 0U);
    ledger.lose_contact();
    EXPECT_EQ(exchange(1h).renewals.size(), 1U);
    EXPECT_FALSE(ledger.has_stops());

    exchange(4s, {.renewed = {false}});
    EXPECT_EQ(ledger.take_stops().at(0).reason, StopReason::lost);
    // Its slot stays taken until the handler returns, and its result is then dropped.
    EXPECT_EQ(exchange(1s).held, 1U);
    running.at(0)->finish("1");
    const detail::Exchange after = exchange(0s);
    EXPECT_EQ(after.held + after.writes.size(), 0U);
}

TEST_F(Books, ClaimNothingBesideAJobThatRunsAlone) {
    exchange(0s, {.claims = {{.alone = true}}});
    EXPECT_EQ(exchange(1s).slots, 0U);
    ledger.expect_work();
    EXPECT_FALSE(ledger.wants_exchange());
}

}  // namespace
}  // namespace holdfast::testing
