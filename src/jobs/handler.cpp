#include <fmt/core.h>

#include <holdfast/jobs/handler.hpp>

#include "core/text.hpp"
#include "jobs/runner.hpp"

namespace holdfast {
namespace {

class PlainRunner final : public detail::Runner {
public:
    explicit PlainRunner(PlainHandler handler) : handler_(std::move(handler)) {}

    void run(std::span<detail::RunningJob* const> jobs) override {
        jobs.front()->finish(detail::call_handler(handler_, *jobs.front()));
    }

private:
    PlainHandler handler_;
};

class BatchRunner final : public detail::Runner {
public:
    BatchRunner(std::size_t size, BatchHandler handler) : size_(size), handler_(std::move(handler)) {}

    void run(std::span<detail::RunningJob* const> jobs) override {
        auto results = call({jobs.begin(), jobs.end()});
        for (std::size_t index = 0; index < jobs.size(); ++index) {
            jobs[index]->finish(results ? std::move((*results)[index]) : fail(results.error()));
        }
    }

    [[nodiscard]] std::size_t batch_size() const override { return size_; }

private:
    Result<std::vector<JobResult>> call(const std::vector<Job*>& jobs) const {
        try {
            auto results = handler_(jobs);
            if (results.size() != jobs.size()) {
                return fail(Error::permanent(fmt::format("the batch handler returned {} results for {} jobs",
                                                         results.size(), jobs.size())));
            }
            return results;
        } catch (...) {
            return fail(detail::current_error());
        }
    }

    std::size_t size_;
    BatchHandler handler_;
};

}  // namespace

JobResult detail::call_handler(const PlainHandler& handler, RunningJob& job) {
    const TraceScope scope = job.trace_scope();
    try {
        return handler(job);
    } catch (...) {
        return fail(current_error());
    }
}

std::shared_ptr<detail::Runner> detail::HandlerKind<JobResult>::runner(PlainHandler handler) {
    return std::make_shared<PlainRunner>(std::move(handler));
}

Handler Handler::batch(std::size_t size, BatchHandler handler) {
    return Handler(std::make_shared<BatchRunner>(size, std::move(handler)));
}

Error detail::no_handler_for(const Job& job) {
    return Error::permanent(
        fmt::format("this worker has no handler for jobs named '{}'", printable(job.name())));
}

}  // namespace holdfast
