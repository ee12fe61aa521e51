#include "transfer/gatherer.hpp"

#include "core/mutex.hpp"
#include "jobs/runner.hpp"
#include "transfer/work.hpp"

namespace holdfast::transfer {
namespace {

constexpr Duration longest_gathering{10};

/// The thread that has the first result waits for the others. Theirs go back to the engine at once.
class Gatherer final : public detail::Runner {
public:
    Gatherer(PlainHandler handler, std::size_t enough) : handler_(std::move(handler)), enough_(enough) {}

    void run(std::span<detail::RunningJob* const> jobs) override {
        detail::RunningJob& job = *jobs.front();
        if (job.name() == listing_job) {
            job.finish(detail::call_handler(handler_, job));
            return;
        }
        ++running_;
        for (auto& [ended, result] : gather({&job, detail::call_handler(handler_, job)})) {
            ended->finish(std::move(result));
        }
    }

private:
    using Ended = std::pair<detail::RunningJob*, JobResult>;

    bool is_complete() const HOLDFAST_REQUIRES(mutex_) { return ended_.size() >= enough_ || running_ == 0; }

    /// The jobs that this thread is to finish.
    std::vector<Ended> gather(Ended own) {
        const SteadyTime end = std::chrono::steady_clock::now() + longest_gathering;
        const Lock lock(mutex_);
        --running_;
        ended_.push_back(std::move(own));
        if (ended_.size() > 1) {
            if (is_complete()) {
                complete_.notify_one();
            }
            return {};
        }
        while (!is_complete() && complete_.wait_until(mutex_, end)) {
        }
        return std::exchange(ended_, {});
    }

    const PlainHandler handler_;
    const std::size_t enough_;
    std::atomic<std::size_t> running_ = 0;
    Mutex mutex_;
    std::vector<Ended> ended_ HOLDFAST_GUARDED_BY(mutex_);
    Condition complete_;
};

}  // namespace

Handler with_shared_commits(PlainHandler handler, std::size_t slots) {
    return Handler(std::make_shared<Gatherer>(std::move(handler), slots / 4));
}

}  // namespace holdfast::transfer
