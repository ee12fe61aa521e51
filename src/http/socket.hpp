#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/file.hpp"

namespace holdfast::http {

struct Address {
    /// An IPv6 address keeps its brackets.
    std::string host;
    std::uint16_t port = 0;

    /// Reads "HOST:PORT".
    [[nodiscard]] static Result<Address> parse(std::string_view text);
    [[nodiscard]] std::string text() const { return host + ":" + std::to_string(port); }
};

/// A TCP socket whose every wait has a time limit, and also ends once `interrupt` is readable. One thread may
/// read while another writes, and any may shut it down.
class Socket {
public:
    Socket(FileDescriptor descriptor, int interrupt)
        : descriptor_(std::move(descriptor)), interrupt_(interrupt) {}

    /// Fills in `address.port` if it is zero.
    [[nodiscard]] static Result<Socket> listen(Address& address, int interrupt);
    [[nodiscard]] static Result<Socket> connect(const Address& address, int interrupt, SteadyTime until);
    /// The next connection of a listening socket.
    [[nodiscard]] Result<Socket> accept() const;

    /// Zero means that the other side has finished sending.
    [[nodiscard]] Result<std::size_t> read(std::span<char> buffer, SteadyTime until) const;
    /// With `more`, the bytes may wait a moment to share a packet with the next.
    [[nodiscard]] Result<> write(std::string_view bytes, SteadyTime until, bool more = false) const;
    /// False if the other side hung up, or it was interrupted, before `time` had passed.
    [[nodiscard]] bool pause(Duration time) const;

    void finish_sending() const;
    void shut_down() const;
    [[nodiscard]] int interrupt() const { return interrupt_; }

private:
    [[nodiscard]] Result<> wait(short events, SteadyTime until) const;

    FileDescriptor descriptor_;
    int interrupt_;
};

[[nodiscard]] inline SteadyTime from_now(Duration time) {
    return std::chrono::steady_clock::now() + time;
}

}  // namespace holdfast::http
