#include "http/socket.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::http {
namespace {

void switch_on(int descriptor, int level, int option) {
    const int on = 1;
    ::setsockopt(descriptor, level, option, &on, sizeof on);
}

/// The socket that `open` makes from the first of the host's addresses for which it succeeds.
template <class Open>
Result<Socket> first_that_opens(const Address& address, Open open) {
    const std::string host =
        address.host.starts_with('[') ? address.host.substr(1, address.host.size() - 2) : address.host;
    addrinfo hints{};
    hints.ai_socktype = SOCK_STREAM;
    addrinfo* found = nullptr;
    if (const int code = ::getaddrinfo(host.c_str(), std::to_string(address.port).c_str(), &hints, &found)) {
        return fail(Error::transient(::gai_strerror(code)).within(printable(address.host)));
    }
    const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owned(found, ::freeaddrinfo);
    while (true) {
        FileDescriptor descriptor(::socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
        Result<Socket> socket = descriptor ? open(std::move(descriptor), *found)
                                           : fail(system_error("cannot open a socket", errno));
        found = found->ai_next;
        if (socket || found == nullptr) {
            return socket;
        }
    }
}

}  // namespace

Result<Address> Address::parse(std::string_view text) {
    const auto colon = text.rfind(':');
    const std::string_view host = text.substr(0, colon);
    const auto port =
        colon == std::string_view::npos ? std::nullopt : parse_number<std::uint16_t>(text.substr(colon + 1));
    const bool bracketed = host.starts_with('[') && host.ends_with(']');
    if (!port || host.empty() || (!bracketed && host.find_first_of("[]:/") != std::string_view::npos)) {
        return fail(Error::invalid_input(
            fmt::format("'{}' is not HOST:PORT: write it like 127.0.0.1:8080, 0.0.0.0:8080 or [::1]:8080",
                        printable(text))));
    }
    return Address{std::string(host), *port};
}

Result<Socket> Socket::listen(Address& address, int interrupt) {
    return first_that_opens(address, [&](FileDescriptor descriptor, const addrinfo& at) -> Result<Socket> {
        switch_on(descriptor.get(), SOL_SOCKET, SO_REUSEADDR);
        // The port is at the same place in both families' addresses.
        sockaddr_in6 bound{};
        socklen_t size = sizeof bound;
        if (::bind(descriptor.get(), at.ai_addr, at.ai_addrlen) != 0 ||
            ::listen(descriptor.get(), SOMAXCONN) != 0 ||
            ::getsockname(descriptor.get(), reinterpret_cast<sockaddr*>(&bound), &size) != 0) {
            const int cause = errno;
            return fail(system_error("cannot listen on " + address.text(), cause));
        }
        address.port = ntohs(bound.sin6_port);
        return Socket(std::move(descriptor), interrupt);
    });
}

Result<Socket> Socket::connect(const Address& address, int interrupt, SteadyTime until) {
    return first_that_opens(address, [&](FileDescriptor descriptor, const addrinfo& at) -> Result<Socket> {
        const int number = descriptor.get();
        Socket socket(std::move(descriptor), interrupt);
        switch_on(number, IPPROTO_TCP, TCP_NODELAY);
        int cause = ::connect(number, at.ai_addr, at.ai_addrlen) == 0 ? 0 : errno;
        if (cause == EINPROGRESS) {
            HOLDFAST_TRY(socket.wait(POLLOUT, until));
            socklen_t size = sizeof cause;
            ::getsockopt(number, SOL_SOCKET, SO_ERROR, &cause, &size);
        }
        if (cause != 0) {
            return fail(system_error("cannot connect to " + address.text(), cause));
        }
        return socket;
    });
}

Result<Socket> Socket::accept() const {
    HOLDFAST_TRY(wait(POLLIN, SteadyTime::max()));
    FileDescriptor accepted(::accept4(descriptor_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (!accepted) {
        return fail(system_error("cannot accept a connection", errno));
    }
    switch_on(accepted.get(), IPPROTO_TCP, TCP_NODELAY);
    return Socket(std::move(accepted), interrupt_);
}

Result<> Socket::wait(short events, SteadyTime until) const {
    std::array<pollfd, 2> watched{{{.fd = descriptor_.get(), .events = events, .revents = 0},
                                   {.fd = interrupt_, .events = POLLIN, .revents = 0}}};
    while (true) {
        const auto left = std::chrono::ceil<Duration>(std::min<std::chrono::nanoseconds>(
            until - std::chrono::steady_clock::now(), std::chrono::hours{1}));
        if (left <= Duration{}) {
            return fail(Error::timed_out("the other side is too slow"));
        }
        if (::poll(watched.data(), watched.size(), static_cast<int>(left.count())) > 0) {
            return watched[1].revents == 0 ? Result<>() : fail(Error::cancelled("the server is stopping"));
        }
    }
}

Result<std::size_t> Socket::read(std::span<char> buffer, SteadyTime until) const {
    while (true) {
        // Waiting first holds even a sender that never pauses to the time limit.
        HOLDFAST_TRY(wait(POLLIN, until));
        if (const ssize_t count = ::recv(descriptor_.get(), buffer.data(), buffer.size(), 0); count >= 0) {
            return static_cast<std::size_t>(count);
        }
        if (errno != EAGAIN) {
            return fail(system_error("cannot receive", errno));
        }
    }
}

Result<> Socket::write(std::string_view bytes, SteadyTime until, bool more) const {
    while (!bytes.empty()) {
        const ssize_t count =
            ::send(descriptor_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | (more ? MSG_MORE : 0));
        if (count >= 0) {
            bytes.remove_prefix(static_cast<std::size_t>(count));
        } else if (errno == EAGAIN) {
            HOLDFAST_TRY(wait(POLLOUT, until));
        } else {
            return fail(system_error("cannot send", errno));
        }
    }
    return {};
}

bool Socket::pause(Duration time) const {
    const auto hung_up = wait(POLLRDHUP, from_now(time));
    return !hung_up && hung_up.error().code == ErrorCode::timed_out;
}

void Socket::finish_sending() const {
    ::shutdown(descriptor_.get(), SHUT_WR);
}

void Socket::shut_down() const {
    ::shutdown(descriptor_.get(), SHUT_RDWR);
}

}  // namespace holdfast::http
