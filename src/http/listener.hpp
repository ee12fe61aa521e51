#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <stop_token>
#include <thread>

#include "http/socket.hpp"

namespace holdfast::http {

/// Accepts connections, and serves each on a thread of its own. Its end interrupts their sockets and waits.
class Listener {
public:
    struct Service {
        std::function<void(const Socket&, const std::stop_token&)> serve;
        std::uint32_t max_connections = 0;
        /// What a connection that is one too many is sent before it is closed.
        std::function<std::string()> when_full = [] { return std::string(); };
    };

    [[nodiscard]] static Result<std::unique_ptr<Listener>> start(std::string_view address, Service service);
    Listener(Address address, FileDescriptor interrupt, Socket socket, Service service);

    [[nodiscard]] const Address& address() const { return address_; }

private:
    struct Connection {
        std::atomic<bool> ended = false;
        std::jthread thread;
    };

    void accept_all(const std::stop_token& stop);
    void admit(Socket socket, const std::stop_token& stop);

    const Address address_;
    const FileDescriptor interrupt_;
    const Socket socket_;
    const Service service_;
    std::list<Connection> connections_;
    std::jthread acceptor_;
};

}  // namespace holdfast::http
