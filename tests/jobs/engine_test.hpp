#pragma once

#include <future>

#include <holdfast/holdfast.hpp>

#include "core/wait.hpp"
#include "support/backend_test.hpp"
#include "support/eventually.hpp"

namespace holdfast::testing {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// A worker that runs on a thread of its own.
class Background {
public:
    Background(Queue queue, Handler handler, WorkerOptions options = {})
        : worker_(std::move(queue), std::move(handler), std::move(options)),
          outcome_(std::async(std::launch::async,
                              [this] { return worker_.run({begin_.get_token(), hurry_.get_token()}); })) {}
    Background(const Background&) = delete;
    Background& operator=(const Background&) = delete;
    ~Background() {
        begin_.request_stop();
        hurry_.request_stop();
    }

    Result<WorkSummary> shut_down() {
        begin_.request_stop();
        return outcome_.get();
    }

private:
    std::stop_source begin_;
    std::stop_source hurry_;
    Worker worker_;
    std::future<Result<WorkSummary>> outcome_;
};

inline JobResult succeed(Job& /*job*/) {
    return "1";
}

inline JobResult wait_for_stop(Job& job) {
    sleep_unless_stopped(30s, job.stop_token());
    return job.stopped();
}

/// A real store, a real clock and real threads.
class Engine : public BackendTest {
protected:
    std::string add(JobOptions options = {}) const { return queue.add({.opts = std::move(options)}).value(); }
    void add_many(std::size_t count) const { ASSERT_TRUE(queue.add_bulk(std::vector<JobSpec>(count))); }
    JobRecord job(const std::string& id) const { return queue.get(id).value(); }
    std::uint64_t count(JobState state) const { return queue.status()->count(state); }
    WorkSummary drain(Handler handler, WorkerOptions options = {}) const {
        return Worker(queue, std::move(handler), std::move(options)).run_until_empty().value();
    }

    Client client = backend->open();
    Queue queue = client.queue("q");
};

}  // namespace holdfast::testing
