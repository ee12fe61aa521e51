#include <condition_variable>
#include <csignal>
#include <iostream>
#include <mutex>

#include <holdfast/ops/monitor.hpp>

#include "service.hpp"

void orders::serve(const Settings& settings, http::StreamHandler handler,
                   const holdfast::Shutdown& shutdown) {
    const auto server = http::Server::start({.listen = settings["--address"]}, std::move(handler)).value();
    std::cout << "listening on " << server.url() << '\n' << std::flush;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait(lock, shutdown.begin, [] { return false; });
}

int main(int count, char** words) try {
    using namespace orders;
    const std::map<std::string, decltype(&run_api)> roles{
        {"api", run_api}, {"worker", run_worker}, {"sales", run_sales}, {"provider", run_provider}};
    const auto role = roles.find(count > 1 ? words[1] : "");
    if (role == roles.end()) {
        std::cerr << "usage: orders api|worker|sales|provider [--NAME VALUE]...\n";
        return 2;
    }
    const Settings settings({words + 2, words + count});
    // hiredis would raise it when the cache goes away.
    std::ignore = std::signal(SIGPIPE, SIG_IGN);
    const holdfast::Shutdown shutdown = holdfast::shutdown_on_signals();

    // Probes have a port and threads of their own, so no load on the API can shed them.
    holdfast::ops::MonitorOptions watched{
        .listen = settings["--listen"], .name = "orders " + role->first, .shutdown = shutdown.begin};
    if (role->first == "worker") {
        watched.store = settings.store();
    }
    const auto monitor = holdfast::ops::Monitor::start(std::move(watched)).value();
    role->second(settings, shutdown);
} catch (const std::exception& error) {
    std::cerr << "orders: " << error.what() << '\n';
    return 1;
}
