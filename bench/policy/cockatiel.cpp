#include "bench/policy/cockatiel.hpp"

#include <stdexcept>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include <holdfast/core/log.hpp>
#include <holdfast/policy/async.hpp>

#include "support/process.hpp"

namespace holdfast::bench {
namespace {

namespace asio = boost::asio;

/// As in peers/cockatiel.mjs, which has a scenario of each name.
struct Scenario {
    std::string name;
    std::string_view what;
    /// `turn` counts the first attempts.
    bool (*fails)(int turn) = [](int /*turn*/) { return false; };
    std::uint32_t attempts = 3;
    double succeeding = 1;
    bool suspends = false;
};

constexpr int scenario_calls = 20'000;

/// One scenario's pipeline and work.
class Subject {
public:
    explicit Subject(const Scenario& scenario) : scenario_(scenario) {}

    void call_blocking() {
        for (int call = 0; call < scenario_calls; ++call) {
            succeeded_ += pipeline_.run({}, std::bind_front(&Subject::work, this)).value_or(0);
        }
    }

    void call_from_coroutines() {
        const int callers = scenario_.suspends ? 10 : 1;
        asio::io_context context;
        for (int caller = 0; caller < callers; ++caller) {
            asio::co_spawn(context, call_async(scenario_calls / callers), [](const std::exception_ptr&) {});
        }
        context.run();
    }

    /// The median of nine rounds.
    double calls_per_second(void (Subject::*round)()) {
        std::vector<double> seconds(9);
        for (double& taken : seconds) {
            taken = seconds_for([&] { (this->*round)(); });
            if (std::exchange(succeeded_, 0) != scenario_calls * scenario_.succeeding) {
                throw std::runtime_error(scenario_.name + ": the wrong number of calls succeeded");
            }
        }
        return scenario_calls / median(seconds);
    }

private:
    Result<int> work(const policy::Attempt& attempt) {
        if (attempt.number() == 1 && scenario_.fails(turn_++)) {
            return fail(Error::transient("the dependency is down"));
        }
        return 1;
    }

    asio::awaitable<Result<int>> work_async(const policy::Attempt& attempt) {
        if (scenario_.suspends) {
            co_await asio::post(co_await asio::this_coro::executor, asio::use_awaitable);
        }
        co_return work(attempt);
    }

    asio::awaitable<void> call_async(int calls) {
        for (int call = 0; call < calls; ++call) {
            const auto result =
                co_await policy::run_async(pipeline_, {}, std::bind_front(&Subject::work_async, this));
            succeeded_ += result.value_or(0);
        }
    }

    const Scenario& scenario_;
    Metrics metrics_;
    policy::Pipeline pipeline_ =
        policy::Pipeline::create(
            "bench",
            {.retry = {{.max_attempts = scenario_.attempts, .backoff = {}}},
             .budget = {.ratio = 1},
             .breaker = {{.window_size = 10'000, .failure_percent = 99, .open_wait = std::chrono::hours{1}}},
             .rate_limit = {{.limit = 1e9}},
             .bulkhead = {{.max_calls = 1000}}},
            {.metrics = &metrics_})
            .value();
    int turn_ = 0;
    int succeeded_ = 0;
};

double cockatiel_calls_per_second(const std::string& scenario, bool timed) {
    const auto end = testing::run_process(
        {"node", std::string(HOLDFAST_SOURCE_DIR "/bench/peers/cockatiel.mjs"),
         std::string(HOLDFAST_SOURCE_DIR "/build/node"), scenario, timed ? "timed" : ""});
    if (end.status != 0) {
        throw std::runtime_error("cockatiel failed: " + end.err);
    }
    return 1e9 / std::stod(end.out);
}

}  // namespace

void compare_with_cockatiel(Report& report) {
    set_log_level(LogLevel::error);
    const auto every_other = [](int turn) { return turn % 2 == 1; };
    const std::vector<Scenario> scenarios{
        {.name = "succeeds", .what = "all succeed"},
        {.name = "suspends", .what = "all suspend once", .suspends = true},
        {.name = "fails", .what = "half fail", .fails = every_other, .attempts = 1, .succeeding = 0.5},
        {.name = "retried", .what = "half are retried once", .fails = every_other},
        {.name = "refused",
         .what = "the breaker is open",
         .fails = [](int /*turn*/) { return true; },
         .attempts = 1,
         .succeeding = 0}};
    for (const Scenario& scenario : scenarios) {
        const std::string what(scenario.what);
        if (!scenario.suspends) {
            report.ratio("blocking, " + what, Subject(scenario).calls_per_second(&Subject::call_blocking),
                         "cockatiel", cockatiel_calls_per_second(scenario.name, false), 2);
        }
        // A coroutine is cancelled at its timeout, which takes one more of cockatiel's policies.
        report.ratio("coroutines, " + what,
                     Subject(scenario).calls_per_second(&Subject::call_from_coroutines), "cockatiel",
                     cockatiel_calls_per_second(scenario.name, true), 2);
    }
}

}  // namespace holdfast::bench
