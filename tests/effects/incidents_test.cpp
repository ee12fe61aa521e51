#include <thread>

#include <holdfast/holdfast.hpp>

#include "effects/fixture.hpp"
#include "support/program.hpp"

namespace holdfast::testing {
namespace {

class Incidents : public EffectsTest {
protected:
    /// Serves the queue "lines", and reconciles.
    void start_worker() {
        worker = std::jthread(
            [this, made = effects(),
             reconciling = effects().schedule_reconciliation(client).value()](const std::stop_token& stop) {
                Router router;
                router
                    .on("job",
                        [&](Job& job) {
                            return made.perform(intent, job).map([](const auto& /*receipt*/) {
                                return std::string();
                            });
                        })
                    .on("reconcile", made.reconciler());
                EXPECT_TRUE(succeeds(Worker({lines, reconciling}, router, {.concurrency = 4}).run(stop)));
            });
    }

    [[nodiscard]] ProcessEnd incidents(std::vector<std::string> words) const {
        words.insert(words.begin(), "incidents");
        if (words[1] != "reconcile") {
            words.insert(words.end(), {"--database", effects_server().url()});
        }
        return program.run(words);
    }

    [[nodiscard]] ProcessEnd repair(const std::string& action) const {
        return incidents(
            {"repair", std::to_string(stored().id), action, "--by", "ops", "--reason", "ticket 12"});
    }

    Program program;
    Client client = Client::open(program.store).value();
    Queue lines = client.queue("lines");
    std::jthread worker;
};

TEST_F(Incidents, ASpentCycleRaisesOneAndARepairGivesTheJobAWholeNewCycle) {
    fail_calls(std::vector(5, Error::transient("cannot connect")));
    start_worker();
    const std::string job = lines.add({.opts = {.retry_cycle = "R3/PT0.001S"}}).value();
    EXPECT_TRUE(fails_with(lines.wait_for_result(job, 30s), ErrorCode::job_failed, "no attempt left"));
    EXPECT_EQ(calls, 3U);
    EXPECT_THAT(incidents({"list", "--dependency", options.dependency}).out, HasSubstr("cannot connect"));

    EXPECT_EQ(repair("retry").status, 0);
    EXPECT_TRUE(eventually([&] { return stored().state == EffectState::confirmed; }));
    EXPECT_EQ(calls, 6U);
    EXPECT_THAT(incidents({"show", std::to_string(stored().id), "--json"}).out,
                HasSubstr(R"("actor":"ops","event":"repair-retry","state":"waiting")"));
    EXPECT_EQ(incidents({"list", "--dependency", options.dependency, "--json"}).out, "");
}

TEST_F(Incidents, ARepairThatCouldRepeatTheEffectNeedsTheOperatorsWord) {
    raise_incident();
    EXPECT_THAT(repair("retry").err, HasSubstr("may have taken effect"));
    EXPECT_EQ(incidents({"repair", std::to_string(stored().id), "resend"}).status, 2);
    EXPECT_EQ(repair("mend").status, 2);
    EXPECT_EQ(incidents({"show", "987654321"}).status, 2);
    EXPECT_EQ(stored().state, EffectState::incident);

    EXPECT_EQ(repair("resend").status, 0);
    EXPECT_TRUE(succeeds(effects().perform(intent)));
    EXPECT_THAT(repair("reject").err, HasSubstr("not an incident: it is confirmed"));
}

TEST_F(Incidents, AnOperatorsVerdictIsWhatTheCallerGets) {
    raise_incident();
    ASSERT_TRUE(succeeds(repair_effect(
        pool, stored().id,
        {.action = Repair::Action::confirm, .actor = "ops", .reason = "seen", .result = "42"})));
    EXPECT_EQ(effects().perform(intent).value(), "42");

    intent.key = "line-2";
    calls = 0;
    raise_incident();
    EXPECT_EQ(repair("reject").status, 0);
    EXPECT_TRUE(fails_as(effects().perform(intent), ErrorKind::rejected, "ticket 12"));
    EXPECT_EQ(other.effects, 0);
}

TEST_F(Incidents, AnOperatorReconcilesAtOnceAndSeesEachChange) {
    EXPECT_THAT(incidents({"reconcile", options.dependency}).err, HasSubstr("no worker of this store"));
    raise_incident();
    start_worker();
    const ProcessEnd in_vain = incidents({"reconcile", options.dependency});
    EXPECT_EQ(in_vain.status, 1);
    EXPECT_THAT(in_vain.out, HasSubstr("checked 1, changed 0, unresolved 1"));

    std::ignore = other.receive(stored());
    const ProcessEnd found = incidents({"reconcile", options.dependency});
    EXPECT_EQ(found.status, 0) << found.err;
    EXPECT_THAT(found.out, HasSubstr("(acme:line-1:1): check-done, now confirmed"));
}

}  // namespace
}  // namespace holdfast::testing
