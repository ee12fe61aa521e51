#include <future>
#include <limits>
#include <thread>

#include <holdfast/core/log.hpp>
#include <holdfast/jobs/worker.hpp>
#include <holdfast/transfer/copy.hpp>

#include "core/random.hpp"
#include "core/try.hpp"
#include "core/wait.hpp"
#include "transfer/digest.hpp"
#include "transfer/gatherer.hpp"
#include "transfer/large_object.hpp"
#include "transfer/totals.hpp"

namespace holdfast::transfer {
namespace {

/// Covers all that decides what the destination is to hold, and nothing that decides only how fast.
std::string transfer_id(const Context& context) {
    const Selection& selection = context.options.selection;
    const auto joined = [](const std::vector<std::string>& patterns) {
        std::string text;
        for (const std::string& pattern : patterns) {
            text += pattern + '\0';
        }
        return text;
    };
    const std::string& key = context.route.source.key;
    return fingerprint(
        {context.source.identity + key,
         context.destination.identity + context.key_at(context.destination, key), joined(selection.include),
         joined(selection.exclude), selection.files_from ? fingerprint({*selection.files_from}) : "",
         std::to_string(static_cast<int>(context.options.skip)), context.options.storage_class});
}

JobResult dispatch(Work& work, Job& job) {
    JobResult result;
    if (job.name() == listing_job) {
        result = run_listing(work, job);
    } else {
        work.activity.begin();
        const std::unique_ptr<Activity, void (*)(Activity*)> running(
            &work.activity, [](Activity* activity) { activity->end(); });
        result = job.name() == chunk_job ? run_chunk(work, job) : run_object(work, job);
    }
    if (!result && result.error().kind == ErrorKind::cancelled && work.context.halted().stop_requested()) {
        // Once the engine has heard of the halt, it hands the job back instead of failing it.
        sleep_unless_stopped(std::chrono::minutes{1}, job.stop_token());
    }
    return result;
}

WorkerOptions worker_options(const Options& options, std::size_t slots) {
    // Being killed is how a copy is interrupted, and an outage is ended by the patience.
    return {.concurrency = slots,
            .lease = options.lease,
            .grace = std::chrono::seconds{5},
            .max_crashes = std::nullopt,
            .max_postponements = std::numeric_limits<std::uint32_t>::max(),
            .attempts = options.attempts};
}

/// A worker waits for its store without limit, which a copy must not.
void watch_job_store(Work& work, const std::stop_token& stop) {
    const Duration patience = work.context.options.patience;
    SteadyTime answered = std::chrono::steady_clock::now();
    while (sleep_unless_stopped(std::min<Duration>(patience, std::chrono::seconds{5}), stop)) {
        if (const auto status = work.queues.small.status()) {
            answered = std::chrono::steady_clock::now();
        } else if (std::chrono::steady_clock::now() - answered >= patience) {
            work.context.halt(status.error().within("no progress for " + format_duration(patience)));
        }
    }
}

Result<> work_on(Work& work) {
    const Options& options = work.context.options;
    const std::size_t concurrency = work.context.concurrency();
    const PlainHandler handler = [&work](Job& job) { return dispatch(work, job); };
    const std::stop_token halted = work.context.halted();
    const std::jthread watcher([&](const std::stop_token& stop) { watch_job_store(work, stop); });

    std::stop_source stop_large;
    const std::stop_callback on_halt(halted, ForwardStop{stop_large});
    const std::size_t buffers = options.memory_bytes / work.context.chunk_bytes_for(0);
    // Chunks that the destination fetches need no buffer.
    const std::size_t chunk_slots =
        options.server_side ? concurrency : std::clamp<std::size_t>(buffers, 1, concurrency);
    auto large = std::async(std::launch::async, [&] {
        auto worked = Worker(work.queues.large, handler, worker_options(options, chunk_slots))
                          .run(stop_large.get_token());
        if (!worked) {
            work.context.halt(worked.error());
        }
    });
    // The listing takes one slot, and ends last.
    const auto worked = Worker(work.queues.small, with_shared_commits(handler, concurrency),
                               worker_options(options, concurrency + 1))
                            .run_until_empty(halted);
    stop_large.request_stop();
    large.get();
    return worked.map([](const WorkSummary& /*summary*/) {});
}

Result<> read_failures(const Queues& queues, std::vector<std::string>& reasons) {
    constexpr std::size_t most = 100;
    for (const Queue* queue : {&queues.small, &queues.large}) {
        HOLDFAST_TRY(queue->for_each({.state = JobState::failed, .brief = true}, [&](const JobRecord& job) {
            if (reasons.size() < most) {
                reasons.push_back(job.error.value_or(""));
            }
            return reasons.size() < most;
        }));
    }
    return {};
}

}  // namespace

struct Copy::State {
    std::unique_ptr<Context> context;
    Work work;
    /// It ends before `work`, which keeps its store open.
    Seat seat;
    Mutex mutex{};
    /// Its queues may be gone by then.
    std::optional<Summary> ended HOLDFAST_GUARDED_BY(mutex){};
};

Copy::Copy(std::unique_ptr<State> state) : state_(std::move(state)) {}
Copy::Copy(Copy&& other) noexcept = default;
Copy& Copy::operator=(Copy&& other) noexcept = default;
Copy::~Copy() = default;

Result<Copy> Copy::enter(const Client& client, Route route, Options options) {
    auto context = HOLDFAST_TRY(Context::create(std::move(route), std::move(options)));
    HOLDFAST_TRY(worker_options(context->options, 1).validate());
    HOLDFAST_TRY(make_contact(*context, {}));
    Seat seat = HOLDFAST_TRY(take_seat(client,
                                       {.id = transfer_id(*context),
                                        .source = context->route.source_name,
                                        .destination = context->route.destination_name,
                                        .destination_identity = context->destination.identity},
                                       context->options.retry_failed));
    if (seat.replaced) {
        // A job that an operator cancelled has had no chance to free its upload.
        HOLDFAST_TRY(
            free_uploads(Queues(client, *seat.replaced), [&] { return context->route.destination; }));
    }
    const Registration registration = seat.registration;
    const Queues queues(client, registration);
    if (seat.start == Start::resumed || seat.start == Start::retrying || context->options.retry_failed) {
        HOLDFAST_TRY(queues.small.retry_all());
        HOLDFAST_TRY(queues.large.retry_all());
    }
    HOLDFAST_TRY(
        queues.small.add({.name = std::string(listing_job), .opts = {.id = queues.listing, .lifo = true}}));
    Context& shared = *context;
    // NOLINTNEXTLINE(modernize-make-unique): it takes no designated initializers
    return Copy(std::unique_ptr<State>(new State{.context = std::move(context),
                                                 .work = {.context = shared,
                                                          .client = client,
                                                          .registration = registration,
                                                          .queues = queues,
                                                          .run_id = random_id()},
                                                 .seat = std::move(seat)}));
}

const std::string& Copy::id() const {
    return state_->work.registration.id;
}

Start Copy::start() const {
    return state_->seat.start;
}

Result<Summary> Copy::progress() const {
    const Lock lock(state_->mutex);
    if (state_->ended) {
        return *state_->ended;
    }
    const Totals totals = HOLDFAST_TRY(read_totals(state_->work.queues));
    return Summary{.totals = totals, .bytes_sent = state_->context->bytes_sent};
}

Result<Summary> Copy::run(const Shutdown& shutdown) {
    Work& work = state_->work;
    const std::stop_callback on_shutdown(shutdown.begin,
                                         [&] { work.context.halt(Error::cancelled("interrupted")); });
    if (const Result<> worked = work_on(work); !worked) {
        return fail(worked.error());
    }
    Summary summary = HOLDFAST_TRY(progress());
    HOLDFAST_TRY(read_failures(work.queues, summary.failures));
    const auto listing = work.queues.small.get(work.queues.listing);
    summary.interruption = work.context.halt_reason();
    if (!summary.interruption && (!listing || listing->state != JobState::completed)) {
        summary.interruption = Error::permanent("the transfer's listing was cancelled or removed");
    }
    {
        const Lock lock(state_->mutex);
        state_->ended = summary;
    }
    state_->seat.attendance.reset();
    if (const Result<> swept = sweep_queues(work.client); !swept) {
        log(LogLevel::warning, "an old transfer could not be deleted", {{"reason", swept.error().message}});
    }
    return summary;
}

}  // namespace holdfast::transfer
