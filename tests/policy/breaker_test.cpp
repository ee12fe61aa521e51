#include <latch>

#include <nlohmann/json.hpp>

#include "policy/fixture.hpp"
#include "support/temp_folder.hpp"

namespace holdfast::testing {
namespace {

struct Breaker : PolicyTest {
    static void report(const CircuitBreaker& breaker, Outcome outcome, int times = 1) {
        for (int count = 0; count < times; ++count) {
            breaker.acquire().value().record(outcome);
        }
    }

    CircuitBreaker tripped(BreakerOptions options) {
        options.window_size = 4;
        auto breaker = make<CircuitBreaker>(options);
        report(breaker, Outcome::failure, 4);
        return breaker;
    }

    /// Does one recorded step. Returns whether a call was permitted.
    bool replay(const CircuitBreaker& breaker, const nlohmann::json& step,
                std::map<std::string, CircuitBreaker::Permit>& running) {
        const std::map<std::string, BreakerState> commands{{"force_open", BreakerState::forced_open},
                                                           {"disable", BreakerState::disabled},
                                                           {"metrics_only", BreakerState::metrics_only},
                                                           {"reset", BreakerState::closed}};
        const std::map<std::string, Outcome> outcomes{{"success", Outcome::success},
                                                      {"failure", outcome_of(Error::transient(""))},
                                                      {"unlisted", outcome_of(Error{})},
                                                      {"ignored", outcome_of(Error::rejected(""))},
                                                      {"cancelled", outcome_of(Error::cancelled(""))}};
        const std::string op = step.at("op");
        const std::string id = step.value("id", "");
        if (op == "call" || op == "begin") {
            auto permit = breaker.acquire();
            if (!permit) {
                return false;
            }
            running[id] = *std::move(permit);
        }
        clock.advance(Duration{step.value("ms", 0) + step.value("duration_ms", 0)});
        if (op == "call" || op == "end") {
            running.at(id).record(outcomes.at(step.at("outcome")));
        } else if (commands.contains(op)) {
            breaker.set_state(commands.at(op));
        }
        return true;
    }
};

TEST_F(Breaker, MatchesEveryStepRecordedFromResilience4j) {
    const auto recorded =
        nlohmann::json::parse(read_file(HOLDFAST_SOURCE_DIR "/tests/policy/data/breaker-cases.json"));
    int steps = 0;
    for (const auto& scenario : recorded.at("cases")) {
        const auto& config = scenario.at("config");
        clock.advance(std::chrono::ceil<std::chrono::seconds>(clock.steady()) - clock.steady());
        const SteadyTime start = clock.steady();
        const auto breaker = make<CircuitBreaker>(
            BreakerOptions{.window = config.at("window_type") == "time" ? BreakerOptions::Window::time
                                                                        : BreakerOptions::Window::count,
                           .window_size = config.at("window_size"),
                           .minimum_calls = config.at("minimum_calls"),
                           .failure_percent = config.at("failure_rate_percent"),
                           .slow_percent = config.at("slow_rate_percent"),
                           .slow_call = Duration{config.at("slow_call_ms").get<int>()},
                           .open_wait = Duration{config.at("open_wait_ms").get<int>()},
                           .probes = config.at("half_open_calls")});
        std::map<std::string, CircuitBreaker::Permit> running;
        for (const auto& step : scenario.at("steps")) {
            SCOPED_TRACE(scenario.at("name").dump() + step.dump());
            ASSERT_EQ(replay(breaker, step, running), step.value("permitted", true));
            ASSERT_EQ(to_string(breaker.state()), step.at("state").get<std::string>());
            ASSERT_EQ(clock.steady() - start, Duration{step.at("now_ms").get<int>()});
            const CallCounts window = breaker.window();
            ASSERT_EQ(nlohmann::json({window.calls, window.failed, window.slow}).dump(),
                      step.at("window").dump());
            ++steps;
        }
    }
    EXPECT_EQ(steps, 756);
}

TEST_F(Breaker, GivesTenThreadsExactlyItsProbes) {
    const auto breaker = tripped({.probes = 3});
    for (int round = 0; round < 20; ++round) {
        clock.advance(31s);
        std::latch arrived(10);
        std::latch asked(10);
        std::atomic<int> permitted = 0;
        on_threads(10, [&](int) {
            arrived.arrive_and_wait();
            auto permit = breaker.acquire();
            asked.arrive_and_wait();
            if (permit) {
                ++permitted;
                permit->record(Outcome::failure);
            }
        });
        ASSERT_EQ(permitted, 3);
    }
}

TEST_F(Breaker, TakesNoEarlierCallForAProbe) {
    const auto breaker = make<CircuitBreaker>(BreakerOptions{.window_size = 2, .probes = 1});
    auto early = breaker.acquire().value();
    auto abandoned = breaker.acquire().value();
    report(breaker, Outcome::failure, 2);
    clock.advance(31s);
    const auto probe = breaker.acquire().value();
    early.record(Outcome::success);
    abandoned.record(Outcome::ignored);
    EXPECT_EQ(breaker.state(), BreakerState::half_open);
    EXPECT_TRUE(fails_with(breaker.acquire(), ErrorCode::circuit_open));
}

TEST_F(Breaker, GivesUpOnAProbeThatNeverReports) {
    const auto breaker = tripped({.probes = 1, .probe_timeout = 5s});
    clock.advance(31s);
    auto stuck = breaker.acquire().value();
    clock.advance(6s);
    EXPECT_FALSE(breaker.acquire());
    stuck.record(Outcome::success);
    EXPECT_EQ(breaker.state(), BreakerState::open);
    clock.advance(31s);
    EXPECT_TRUE(breaker.acquire());
    report(breaker, Outcome::success);
    EXPECT_EQ(breaker.state(), BreakerState::closed);
}

TEST_F(Breaker, WaitsLongerAfterEachFailedProbeAndStartsOverOnceClosed) {
    std::vector<BreakerState> events;
    const auto breaker = tripped(
        {.open_wait = 1s, .max_open_wait = 3s, .probes = 1, .on_change = [&](BreakerState, BreakerState to) {
             events.push_back(to);
         }});
    EXPECT_EQ(metric("holdfast_breaker_state", {{"state", "open"}}), 1);
    clock.step(-1h);
    for (const Duration wait : {1001ms, 2001ms, 3001ms}) {
        ASSERT_EQ(breaker.acquire().error().retry_after, wait);
        clock.advance(wait);
        report(breaker, wait > 3s ? Outcome::success : Outcome::failure);
    }
    report(breaker, Outcome::failure, 4);
    EXPECT_EQ(breaker.acquire().error().retry_after, 1001ms);
    using enum BreakerState;
    EXPECT_EQ(events, (std::vector{open, half_open, open, half_open, open, half_open, closed, open}));
}

TEST_F(Breaker, WeighsSuccessesFromAllThreadsInATimeWindow) {
    const auto breaker =
        make<CircuitBreaker>(BreakerOptions{.window = BreakerOptions::Window::time, .window_size = 5});
    on_threads(4, [&](int) { report(breaker, Outcome::success, 100); });
    report(breaker, Outcome::failure, 399);
    EXPECT_EQ(breaker.window(), (CallCounts{799, 399, 0}));
    report(breaker, Outcome::failure);
    EXPECT_EQ(breaker.state(), BreakerState::open);
}

}  // namespace
}  // namespace holdfast::testing
