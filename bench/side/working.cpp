// The tasks that run jobs.

#include <atomic>
#include <csignal>
#include <thread>

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <holdfast/async.hpp>

#include "bench/side/side.hpp"

namespace holdfast::bench {
namespace {

constexpr int steps = 10;

/// Ends once `count` jobs have finished and that is stored, however many more are waiting.
template <class Return>
void work_with(const Setting& setting, Return (*handler)(Job&)) {
    std::atomic<std::size_t> last_attempts = 0;
    std::stop_source stop;
    const auto counting = [&](Job& job) {
        if (job.last_attempt() && ++last_attempts == setting.count) {
            count_threads();
            stop.request_stop();
        }
        return handler(job);
    };
    const WorkSummary summary =
        Worker(setting.queues, counting, {.concurrency = setting.concurrency, .finish_on_shutdown = true})
            .run(stop.get_token())
            .value();
    expect_all(std::max(summary.completed, summary.failed), setting);
}

template <class Return>
auto with(Return (*handler)(Job&)) {
    return [handler](const Setting& setting) { work_with(setting, handler); };
}

JobResult echo(Job& job) {
    return job.data();
}

JobResult name_itself(Job& job) {
    return R"({"id":)" + job.id() + "}";
}

JobResult never_succeed(Job& /*job*/) {
    return fail(Error::transient("never"));
}

JobResult succeed_at_last(Job& job) {
    return job.last_attempt() ? JobResult() : fail(Error::transient("not yet"));
}

JobResult take_steps(Job& job) {
    for (int step = 1; step <= steps; ++step) {
        must(job.checkpoint(std::to_string(step)));
    }
    return {};
}

AsyncJobResult take_steps_async(Job& job) {
    for (int step = 1; step <= steps; ++step) {
        must(co_await async_commit(job, {.checkpoint = std::to_string(step)}));
    }
    co_return "null";
}

JobResult add_follow_up(Job& job) {
    job.commit_with_result({.follow_ups = {{.queue = "next", .job = {.data = job.data()}}}});
    return {};
}

void work_in_batches(const Setting& setting) {
    const auto handler =
        Handler::batch(50, [](std::span<Job* const> jobs) { return std::vector<JobResult>(jobs.size()); });
    expect_all(Worker(setting.queue(), handler, {.concurrency = setting.concurrency})
                   .run_until_empty()
                   .value()
                   .completed,
               setting);
}

/// The limits are counted, and never reached.
void work_within_limits(const Setting& setting) {
    must(setting.queue().set_concurrency(1000));
    must(setting.queue().set_rate({.max = 1'000'000, .window = std::chrono::seconds{1}}));
    work_with(setting, succeed_at_last);
}

JobResult report_and_log(Job& job) {
    must(job.report_progress("50"));
    must(job.log("half way"));
    return {};
}

AsyncJobResult do_nothing_async(Job& /*job*/) {
    co_return "null";
}

AsyncJobResult wait_a_second(Job& job) {
    boost::asio::steady_timer timer(co_await boost::asio::this_coro::executor, std::chrono::seconds{1});
    co_await timer.async_wait(boost::asio::use_awaitable);
    if (job.id().ends_with("000")) {
        count_threads();
    }
    co_return "null";
}

/// Until it is killed: answers each job with the time at which its handler began.
void stamp(const Setting& setting) {
    const auto handler = [](Job& /*job*/) {
        return std::to_string(std::chrono::steady_clock::now().time_since_epoch().count());
    };
    std::ignore = Worker(setting.queue(), handler, {.concurrency = setting.concurrency}).run({}).value();
}

/// Stops itself when it is ready. Once continued, it works until it is killed.
void work_on_cue(const Setting& setting) {
    std::ignore = std::raise(SIGSTOP);
    std::ignore =
        Worker(setting.queue(), succeed_at_last, {.concurrency = setting.concurrency}).run({}).value();
}

void ask_and_wait(const Setting& setting) {
    const std::jthread worker([&] { work_with(setting, succeed_at_last); });
    call_concurrently(setting, [&](std::size_t) {
        const Queue& queue = setting.queue();
        std::ignore = queue.wait_for_result(queue.add(setting.job).value(), std::chrono::seconds{30}).value();
    });
}

}  // namespace

Tasks working_tasks() {
    return {
        {"work", with(succeed_at_last)},
        {"work-async", with(do_nothing_async)},
        {"work-on-cue", work_on_cue},
        {"work-batched", work_in_batches},
        {"work-limited", work_within_limits},
        {"follow-up", with(add_follow_up)},
        {"name-itself", with(name_itself)},
        {"echo", with(echo)},
        {"fail", with(never_succeed)},
        {"step", with(take_steps)},
        {"step-async", with(take_steps_async)},
        {"report", with(report_and_log)},
        {"ask", ask_and_wait},
        {"wait", with(wait_a_second)},
        {"stamp", stamp},
    };
}

}  // namespace holdfast::bench
