// One life of an effect, cut short at each of its steps in turn.

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include <holdfast/ops/chaos.hpp>

#include "effects/fixture.hpp"

namespace holdfast::testing {
namespace {

enum class FirstCall { answered, lost_on_the_way_there, lost_on_the_way_back };

class Crashes : public EffectsTest, public ::testing::WithParamInterface<FirstCall> {
protected:
    Crashes() { options.timeout = 1ms; }
    void TearDown() override { ::munmap(memory_, sizeof(OtherSide)); }

    /// Starts afresh, with a new key.
    void next_life() {
        side = new (memory_) OtherSide;
        intent.key = random_id();
    }

    /// Runs the protocol until its end or the first failure of the database, with `step` around each call.
    bool live(const Pool& own, const std::function<void()>& step) {
        EffectOptions script = options;
        bool first = true;
        script.send = [&](const Effect& effect, const policy::Call& /*call*/) {
            const FirstCall fate = std::exchange(first, false) ? GetParam() : FirstCall::answered;
            step();
            Result<std::string> answer =
                fate == FirstCall::lost_on_the_way_there ? "" : side->receive(effect);
            step();
            return fate == FirstCall::answered ? answer : fail(Error::unknown_outcome("lost"));
        };
        script.check = [&](const Effect& effect, const policy::Call& /*call*/) {
            step();
            Verdict verdict = side->answer(effect);
            step();
            return verdict;
        };
        const Effects made = Effects::create(own, script).value();
        const Result<std::string> result = made.perform(intent);
        if (result || result.error().message.find("pending-confirmation") == std::string::npos) {
            return result.has_value();
        }
        return made.reconcile({.on_change = [&](const auto&... /*change*/) { step(); }}) &&
               made.perform(intent);
    }

    void recover() {
        EffectOptions healthy = options;
        healthy.send = [&](const Effect& effect, const auto& /*call*/) { return side->receive(effect); };
        healthy.check = [&](const Effect& effect, const auto& /*call*/) { return side->answer(effect); };
        const Effects made = Effects::create(pool, healthy).value();
        EXPECT_TRUE(eventually([&] { return made.perform(intent) == "receipt" || !made.reconcile(); }));
        EXPECT_EQ(side->effects, 1);
        EXPECT_EQ(stored().state, EffectState::confirmed);
        EXPECT_EQ(effect_history(pool, stored().id).value().back().state, EffectState::confirmed);
    }

    OtherSide* side = nullptr;

private:
    void* memory_ =
        ::mmap(nullptr, sizeof(OtherSide), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
};

TEST_P(Crashes, OfTheProcessAroundEachCall) {
    using enum EffectState;
    const std::map<FirstCall, std::vector<EffectState>> states_left{
        {FirstCall::answered, {sending, sending}},
        {FirstCall::lost_on_the_way_there,
         {sending, sending, pending_confirmation, pending_confirmation, waiting, sending, sending}},
        {FirstCall::lost_on_the_way_back,
         {sending, sending, pending_confirmation, pending_confirmation, confirmed}}};
    int steps = 0;
    for (const EffectState left : states_left.at(GetParam())) {
        SCOPED_TRACE(++steps);
        next_life();
        const pid_t child = ::fork();
        ASSERT_GE(child, 0);
        if (child == 0) {
            live(Pool::open(effects_server().url()).value(), [&] {
                if (--steps == 0) {
                    std::ignore = std::raise(SIGKILL);
                }
            });
            ::_exit(0);
        }
        int status = 0;
        ::waitpid(child, &status, 0);
        ASSERT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
        EXPECT_EQ(stored().state, left);
        recover();
    }
}

TEST_P(Crashes, OfTheConnectionAtEachRoundTrip) {
    const int port = effects_server().port();
    const auto proxy = ops::ChaosProxy::start({.upstream = fmt::format("tcp://127.0.0.1:{}", port)}).value();
    const Pool fragile =
        Pool::open(PostgresServer::url_at(proxy.port()), {.max_connections = 1, .max_attempts = 1}).value();

    for (const auto kind : {ops::Fault::Kind::cut_request, ops::Fault::Kind::drop_reply}) {
        std::uint64_t trips = 0;
        for (bool cut = true; cut; ++trips) {
            SCOPED_TRACE(trips);
            next_life();
            ASSERT_TRUE(succeeds(fragile.query("select 1")));
            const std::uint64_t faults = proxy.chaos().stats().faults;
            check(proxy.chaos().add({.kind = kind, .count = 1, .skip = trips, .offset = 0}));
            const bool ended = live(fragile, [] {});
            proxy.chaos().clear();
            cut = proxy.chaos().stats().faults > faults;
            EXPECT_TRUE(cut || ended);
            recover();
        }
        // At the least, two transactions of two round trips were cut.
        EXPECT_GT(trips, 4U);
    }
}

INSTANTIATE_TEST_SUITE_P(Effects, Crashes,
                         ::testing::Values(FirstCall::answered, FirstCall::lost_on_the_way_there,
                                           FirstCall::lost_on_the_way_back));

}  // namespace
}  // namespace holdfast::testing
