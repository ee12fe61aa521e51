#include <semaphore.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include <holdfast/core/clock.hpp>
#include <holdfast/jobs/shutdown.hpp>

namespace holdfast {
namespace {

sem_t signals_received;
pid_t signalled_process = 0;

extern "C" void on_shutdown_signal(int /*number*/) {
    const int saved_error = errno;
    // A child that has not reached its exec yet shares this handler, and may share this memory.
    if (::getpid() == signalled_process) {
        ::sem_post(&signals_received);
    }
    errno = saved_error;
}

SteadyTime next_signal() {
    while (::sem_wait(&signals_received) != 0) {
    }
    return std::chrono::steady_clock::now();
}

Shutdown install_signal_handlers() {
    std::stop_source begin;
    std::stop_source hurry;
    signalled_process = ::getpid();
    ::sem_init(&signals_received, 0, 0);
    // A signal handler may do next to nothing, so a thread does the rest.
    std::thread([begin, hurry]() mutable {
        const SteadyTime first = next_signal();
        begin.request_stop();
        // One request often arrives twice, sent to the process and then to its group.
        while (next_signal() - first < Duration{500}) {
        }
        hurry.request_stop();
    }).detach();

    for (const int number : {SIGTERM, SIGINT, SIGHUP}) {
        struct sigaction action{};
        ::sigaction(number, nullptr, &action);
        if (number != SIGHUP || action.sa_handler != SIG_IGN) {
            action.sa_handler = on_shutdown_signal;
            action.sa_flags = SA_RESTART;
            ::sigaction(number, &action, nullptr);
        }
    }
    return {begin.get_token(), hurry.get_token()};
}

}  // namespace

Shutdown shutdown_on_signals() {
    static const Shutdown shutdown = install_signal_handlers();
    return shutdown;
}

}  // namespace holdfast
