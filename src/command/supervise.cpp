#include "command/supervise.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "command/bytes_json.hpp"
#include "core/try.hpp"
#include "jobs/running_job.hpp"

namespace holdfast::command {
namespace {

constexpr std::chrono::seconds time_to_obey{2};

class Supervisor {
public:
    Supervisor(detail::RunningJob& job, ChildProcess& child, const Channels& channels)
        : job_(job), child_(child), channels_(channels), input_(channels.input) {}

    /// False if the command was told to end.
    Result<bool> run() {
        const FileDescriptor aborted(::eventfd(0, EFD_CLOEXEC));
        // These run on the engine's thread, so the group is dead before the job can be handed to another
        // worker.
        const std::stop_callback on_abandon(job_.host().abandon_token(),
                                            [&] { child_.signal_group(SIGKILL); });
        const std::stop_callback on_abort(job_.abort_token(), [&] {
            if (job_.stop_reason() == StopReason::lost) {
                child_.signal_group(SIGKILL);
            }
            ::eventfd_write(aborted.get(), 1);
        });
        while ((child_.exit || child_.output || child_.errors) && wait_milliseconds() != 0) {
            HOLDFAST_TRY(step(kill_at_ ? -1 : aborted.get()));
        }
        // A worker that was suspended finds its commands' ends and their timeouts at the same moment.
        if (!kill_at_) {
            job_.disregard_timeout();
        }
        return !kill_at_ && (!job_.abort_token().stop_requested() || !job_.stop_requested());
    }

private:
    [[nodiscard]] int wait_milliseconds() const {
        if (!kill_at_) {
            return -1;
        }
        const auto left = std::chrono::ceil<Duration>(*kill_at_ - std::chrono::steady_clock::now());
        return static_cast<int>(std::max(left, Duration{}).count());
    }

    Result<> step(int aborted) {
        const auto watch = [](int descriptor, short event) {
            return pollfd{.fd = descriptor, .events = event, .revents = 0};
        };
        std::array events{watch(child_.output.get(), POLLIN),
                          watch(child_.errors.get(), POLLIN),
                          watch(child_.input.get(), POLLOUT),
                          watch(child_.exit.get(), POLLIN),
                          watch(aborted, POLLIN),
                          watch(channels_.control ? channels_.control->descriptor() : -1, POLLIN)};
        if (::poll(events.data(), events.size(), wait_milliseconds()) < 0 && errno != EINTR) {
            return fail(system_error("cannot wait for the command", errno));
        }
        const auto& [output, errors, input, exit, abort, control] = events;
        if (output.revents != 0) {
            HOLDFAST_TRY(drain(child_.output, channels_.on_output));
        }
        if (errors.revents != 0) {
            HOLDFAST_TRY(drain(child_.errors, channels_.on_errors));
        }
        if (input.revents != 0) {
            feed();
        }
        if (exit.revents != 0) {
            child_.exit = {};
        }
        const auto closed = [](const pollfd& pipe) { return pipe.fd < 0 || (pipe.revents & POLLHUP) != 0; };
        if (abort.revents != 0 && (child_.exit || !closed(output) || !closed(errors))) {
            terminate();
        }
        if (control.revents != 0) {
            channels_.control->answer_one(
                [this](ControlVerb verb, std::string value) { return serve(verb, std::move(value)); });
        }
        return {};
    }

    static Result<> drain(FileDescriptor& pipe, const std::function<Result<>(std::string_view)>& take) {
        std::array<char, 65536> buffer;
        const std::size_t count = HOLDFAST_TRY(read_some(pipe.get(), buffer));
        if (count == 0) {
            pipe = {};
            return {};
        }
        return take({buffer.data(), count});
    }

    void terminate() {
        child_.signal_group(SIGTERM);
        kill_at_ = std::chrono::steady_clock::now() + time_to_obey;
    }

    void feed() {
        const ssize_t count = ::write(child_.input.get(), input_.data(), input_.size());
        input_.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
        // A command need not read its input.
        if (input_.empty() || (count < 0 && errno != EAGAIN && errno != EINTR)) {
            child_.input = {};
        }
    }

    Result<> serve(ControlVerb verb, std::string value) {
        if (verb != ControlVerb::checkpoint) {
            return job_.report_progress(json_or_bytes(value));
        }
        HOLDFAST_TRY(job_.checkpoint(std::move(value)));
        if (job_.stop_requested() && !kill_at_) {
            // Before the reply, so that the command does nothing past its checkpoint.
            terminate();
        }
        return {};
    }

    detail::RunningJob& job_;
    ChildProcess& child_;
    const Channels& channels_;
    std::string_view input_;
    std::optional<SteadyTime> kill_at_;
};

/// A service manager signals the worker and its commands together, and a command may die before the worker
/// has noticed its own signal.
bool may_be_from_shutdown(int status) {
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128;
    return signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
}

}  // namespace

Result<int> run_supervised(Job& job, Launch launch, const Channels& channels) {
    auto& running = dynamic_cast<detail::RunningJob&>(job);
    // While the command has this open, no other worker takes this one for dead.
    launch.inherited = running.host().liveness_descriptor();
    launch.pipe_input = !channels.input.empty();
    ChildProcess child;
    HOLDFAST_TRY(child.start(std::move(launch)));
    const bool ran_its_course = HOLDFAST_TRY(Supervisor(running, child, channels).run());
    if (!ran_its_course) {
        return fail(job.stopped().error());
    }
    const int status = child.finish();
    if (may_be_from_shutdown(status) && !running.host().shutting_down()) {
        std::this_thread::sleep_for(Duration{100});
    }
    if (status != 0 && running.host().shutting_down()) {
        running.stop(StopReason::shutdown);
        return fail(job.stopped().error());
    }
    return status;
}

}  // namespace holdfast::command
