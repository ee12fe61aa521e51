#include "http/listener.hpp"

#include <sys/eventfd.h>

#include <cerrno>

#include <holdfast/core/log.hpp>

#include "core/thrown.hpp"
#include "core/try.hpp"
#include "core/wait.hpp"

namespace holdfast::http {

Result<std::unique_ptr<Listener>> Listener::start(std::string_view address, Service service) {
    Address parsed = HOLDFAST_TRY(Address::parse(address));
    FileDescriptor interrupt(::eventfd(0, EFD_CLOEXEC));
    if (!interrupt) {
        return fail(system_error("cannot start a server", errno));
    }
    Socket socket = HOLDFAST_TRY(Socket::listen(parsed, interrupt.get()));
    return std::make_unique<Listener>(std::move(parsed), std::move(interrupt), std::move(socket),
                                      std::move(service));
}

Listener::Listener(Address address, FileDescriptor interrupt, Socket socket, Service service)
    : address_(std::move(address)),
      interrupt_(std::move(interrupt)),
      socket_(std::move(socket)),
      service_(std::move(service)),
      acceptor_([this](const std::stop_token& stop) { accept_all(stop); }) {}

void Listener::accept_all(const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [this] { ::eventfd_write(interrupt_.get(), 1); });
    while (!stop.stop_requested()) {
        try {
            admit(socket_.accept().value(), stop);
        } catch (...) {
            // Out of descriptors or threads, most likely. That passes as connections end.
            log(stop.stop_requested() ? LogLevel::debug : LogLevel::warning, error_of_throw().message);
            sleep_unless_stopped(Duration{100}, stop);
        }
    }
    socket_.shut_down();
    connections_.clear();
}

void Listener::admit(Socket socket, const std::stop_token& stop) {
    connections_.remove_if([](const Connection& other) { return other.ended || !other.thread.joinable(); });
    if (connections_.size() >= service_.max_connections) {
        std::ignore = socket.write(service_.when_full(), from_now({}));
        return;
    }
    Connection& connection = connections_.emplace_back();
    connection.thread = std::jthread([this, &connection, stop, socket = std::move(socket)] {
        try {
            service_.serve(socket, stop);
        } catch (...) {
            log(LogLevel::error, "a connection failed", {{"reason", error_of_throw().message}});
        }
        connection.ended = true;
    });
}

}  // namespace holdfast::http
