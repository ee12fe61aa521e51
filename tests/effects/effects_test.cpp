#include <future>
#include <thread>

#include <holdfast/policy/pipeline.hpp>

#include "effects/fixture.hpp"

namespace holdfast::testing {
namespace {

TEST_F(EffectsTest, CommitsTheIntentBeforeTheCallAndReplaysTheResult) {
    std::string bytes("a\0\xff", 3);
    intent.tenant = "a:b é";
    options.send = [&](const Effect& effect, const policy::Call& call) {
        ++calls;
        EXPECT_EQ(stored().state, EffectState::sending);
        EXPECT_FALSE(in_transaction());
        EXPECT_EQ(effect.external_key(), "a%3Ab%20%C3%A9:line-1:1");
        EXPECT_FALSE(call.idempotent);
        EXPECT_TRUE(call.deadline.is_set());
        return bytes;
    };
    EXPECT_EQ(effects().perform(intent).value(), bytes);
    EXPECT_EQ(effects().perform(intent).value(), bytes);
    EXPECT_EQ(calls, 1U);
    EXPECT_THAT(events(), ElementsAre("call-began", "call-confirmed"));

    intent.request = "{}";
    EXPECT_TRUE(fails_with(effects().perform(intent), ErrorCode::conflict, "another request"));
}

TEST_F(EffectsTest, RefusesMisuseBeforeAnyCall) {
    const auto within = pool.transact([&](Transaction& /*open*/) { return effects().perform(intent); });
    EXPECT_TRUE(is_invalid(within, "within a transaction"));
    EXPECT_TRUE(is_invalid(effects().perform({}), "needs a key"));
    EXPECT_TRUE(is_invalid(effects().perform({.key = std::string(256, 'k')}), "255 bytes"));
    EXPECT_TRUE(is_invalid(effects().perform({.key = "k", .request = "\xff"}), "UTF-8"));
    EXPECT_EQ(other.effects, 0);
    options.dependency = "a:b";
    EXPECT_TRUE(is_invalid(Effects::create(pool, options), "letters"));
}

TEST_F(EffectsTest, TechnicalRetriesKeepTheKey) {
    fail_calls({Error::transient("cannot connect"), Error::throttled("busy", 7s)});
    EXPECT_TRUE(fails_as(effects().perform(intent), ErrorKind::transient, "cannot connect"));
    EXPECT_EQ(effects().perform(intent).error().retry_after, 7s);
    EXPECT_TRUE(succeeds(effects().perform(intent)));
    const auto history = effect_history(pool, stored().id).value();
    EXPECT_THAT(history, ::testing::Each(::testing::Field(&EffectChange::external_key, "acme:line-1:1")));
}

TEST_F(EffectsTest, AnOpenBreakerMeansWaitingAndARejectionIsFinal) {
    const auto pipeline = policy::Pipeline::create("guarded", {.breaker = policy::BreakerOptions{}}).value();
    options.send = [&](const Effect& /*effect*/, const policy::Call& call) {
        return pipeline.run(call, [&](const policy::Attempt& /*attempt*/) -> Result<std::string> {
            ++calls;
            return fail(Error::rejected("out of stock"));
        });
    };
    pipeline.breaker()->set_state(policy::BreakerState::forced_open);
    EXPECT_TRUE(fails_with(effects().perform(intent), ErrorCode::circuit_open));
    EXPECT_EQ(stored().state, EffectState::waiting);
    EXPECT_EQ(
        metrics.value("holdfast_effects_calls_total",
                      {{"dependency", options.dependency}, {"result", "refused"}, {"cause", "circuit-open"}}),
        1);

    pipeline.breaker()->set_state(policy::BreakerState::closed);
    EXPECT_TRUE(fails_as(effects().perform(intent), ErrorKind::rejected, "out of stock"));
    EXPECT_TRUE(fails_as(effects().perform(intent), ErrorKind::rejected, "out of stock"));
    EXPECT_EQ(calls, 1U);
}

TEST_F(EffectsTest, NothingIsSentAgainWhileTheOutcomeIsUnknown) {
    for (const Error& error : {Error::unknown_outcome("cut"), Error::timed_out("slow"),
                               Error::cancelled("stop"), Error::conflict("running")}) {
        intent.key = error.message;
        calls = 0;
        fail_calls({error});
        EXPECT_TRUE(fails_as(effects().perform(intent), ErrorKind::refused, "pending-confirmation"));
        EXPECT_TRUE(fails_as(effects().perform(intent), ErrorKind::refused, "pending-confirmation"));
        EXPECT_EQ(calls, 1U);
    }
}

TEST_F(EffectsTest, ReconciliationFindsTheResultOfACallThatThrew) {
    options.check_backoff.delay = 1h;
    options.send = [&](const Effect& effect, const policy::Call& /*call*/) -> Result<std::string> {
        throw std::runtime_error("cannot parse " + other.receive(effect).value());
    };
    const Effects made = effects();
    EXPECT_GT(made.perform(intent).error().retry_after, 59min);
    EXPECT_EQ(made.reconcile().value().checked, 0U);
    EXPECT_EQ(metrics.value("holdfast_effects_open",
                            {{"dependency", options.dependency}, {"state", "pending-confirmation"}}),
              1);
    EXPECT_EQ(made.reconcile({.now = true}).value().changed, 1U);
    EXPECT_EQ(made.perform(intent).value(), "receipt");
    EXPECT_EQ(other.effects, 1);
}

/// The first call times out on its way, and arrives only after reconciliation has done all that it will.
class SlowCall : public EffectsTest {
protected:
    Result<std::string> overtake(OtherSide::Promise promise) {
        other.promise = promise;
        options.deduplicates = promise == OtherSide::Promise::deduplicates;
        options.max_checks = 3;
        fail_calls({Error::timed_out("slow")});
        std::ignore = effects().perform(intent);
        const Effect slow = stored();
        for (int pass = 0; pass < 5; ++pass) {
            EXPECT_TRUE(succeeds(effects().reconcile()));
        }
        Result<std::string> second = effects().perform(intent);
        std::ignore = other.receive(slow);
        EXPECT_EQ(other.effects, 1);
        return second;
    }
};

TEST_F(SlowCall, NotFoundAloneNeverAllowsAnother) {
    EXPECT_TRUE(
        fails_as(overtake(OtherSide::Promise::none), ErrorKind::permanent, "after 3 checks: not-found"));
    EXPECT_EQ(calls, 1U);
    EXPECT_EQ(metrics.value("holdfast_effects_incidents_total", {{"dependency", options.dependency}}), 1);
    EXPECT_EQ(effects().reconcile({.now = true}).value().changed, 1U);
    EXPECT_EQ(effects().perform(intent).value(), "receipt");
}

TEST_F(SlowCall, ASideThatDeduplicatesGetsTheSameKey) {
    EXPECT_TRUE(succeeds(overtake(OtherSide::Promise::deduplicates)));
    EXPECT_EQ(stored().external_key(), "acme:line-1:1");
}

TEST_F(SlowCall, AVoidedKeyIsReplaced) {
    EXPECT_TRUE(succeeds(overtake(OtherSide::Promise::voids)));
    EXPECT_EQ(stored().external_key(), "acme:line-1:2");
    EXPECT_THAT(events(), ElementsAre("call-began", "call-unknown", "check-began", "check-voided",
                                      "call-began", "call-confirmed"));
}

TEST_F(EffectsTest, EveryRepetitionEndsInAnIncident) {
    fail_calls(std::vector(10, Error::unknown_outcome("lost")));
    for (int round = 0; round < 10; ++round) {
        std::ignore = effects().perform(intent);
        ASSERT_TRUE(succeeds(effects().reconcile()));
    }
    EXPECT_EQ(calls, 3U);
    EXPECT_THAT(stored().outcome, HasSubstr("3 calls had no answer"));

    intent.key = "refused";
    options.max_wait = 1ms;
    fail_calls(std::vector(10, Error::refused("full")));
    std::ignore = effects().perform(intent);
    EXPECT_TRUE(eventually([&] { return effects().reconcile().value().changed == 1; }));
    EXPECT_TRUE(fails_as(effects().perform(intent), ErrorKind::permanent, "still waiting after 1ms: full"));

    intent.key = "broken";
    fail_calls(std::vector(10, Error::permanent("bad certificate")));
    EXPECT_TRUE(fails_as(effects().perform(intent), ErrorKind::permanent, "incident"));
}

TEST_F(EffectsTest, RivalCallersAndAHastyReconcilerCauseOneEffect) {
    options.timeout = 1ms;
    options.max_lost_calls = 1000;
    const Effects made = effects();
    const std::jthread reconciler([&](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
            EXPECT_TRUE(succeeds(made.reconcile()));
        }
    });
    std::vector<std::future<bool>> callers(64);
    for (auto& caller : callers) {
        caller =
            std::async(std::launch::async, [&] { return eventually([&] { return made.perform(intent); }); });
    }
    for (auto& caller : callers) {
        EXPECT_TRUE(caller.get());
    }
    EXPECT_EQ(other.effects, 1);
}

TEST_F(EffectsTest, OnlyEndedEffectsAreDeleted) {
    raise_incident();
    ASSERT_TRUE(succeeds(effects().perform({.key = "ended"})));
    const EffectQuery ended{.state = EffectState::confirmed, .dependency = options.dependency};
    ASSERT_TRUE(succeeds(effects().reconcile()));
    EXPECT_EQ(list_effects(pool, ended).value().size(), 1U);
    options.keep = 1ms;
    EXPECT_TRUE(
        eventually([&] { return effects().reconcile() && list_effects(pool, ended).value().empty(); }));
    EXPECT_EQ(stored().state, EffectState::incident);
}

}  // namespace
}  // namespace holdfast::testing
