#pragma once

#include <memory>
#include <stop_token>

#include "store/redis/resp.hpp"
#include "store/redis/url.hpp"

namespace holdfast::detail::redis {

/// One socket to one server, for one thread at a time. Every wait has a limit. All calls throw BadResult,
/// after which the connection is of no more use: `transient` if the network failed, and `permanent` if TLS
/// refused.
class Connection {
public:
    /// The host's name is resolved anew. A wait fails after `patience` with no progress, or at `stop`.
    Connection(const Address& address, const std::optional<Tls>& tls, Duration patience,
               const std::stop_token& stop);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();

    void send(const Command& command, Duration patience, const std::stop_token& stop);
    [[nodiscard]] Reply receive(Duration patience, const std::stop_token& stop);

    /// Whether the server has closed it, or said something unasked, while it was not in use.
    [[nodiscard]] bool is_stale() const;
    [[nodiscard]] const Address& address() const { return address_; }

private:
    class Transport;

    Address address_;
    std::unique_ptr<Transport> transport_;
};

}  // namespace holdfast::detail::redis
