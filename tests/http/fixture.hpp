#pragma once

#include <holdfast/http/client.hpp>
#include <holdfast/http/problem.hpp>
#include <holdfast/http/server.hpp>

#include "http/socket.hpp"
#include "policy/fixture.hpp"

namespace holdfast::testing {

using namespace http;

/// A client that no proxy in the environment can lead off this machine.
inline Client direct_client(ClientOptions options = {}) {
    options.proxy = "";
    return Client::create(std::move(options)).value();
}

inline Server serve(Handler handler, const ServerOptions& options = {}) {
    return Server::start(options, buffered(std::move(handler))).value();
}

inline Result<Response> echo(const Incoming& request) {
    return Response{.body = request.body};
}

/// A connection to a port on loopback, for bytes that no client would send.
class RawConnection {
public:
    explicit RawConnection(std::uint16_t port)
        : socket_(Socket::connect({"127.0.0.1", port}, -1, from_now(30s)).value()) {}

    const RawConnection& send(std::string_view bytes) const {
        check(socket_.write(bytes, from_now(30s)));
        return *this;
    }

    /// Reads until `size` bytes have come or the other side closes.
    std::string receive(std::size_t size = std::string::npos) const {
        std::string received;
        std::array<char, 4096> buffer{};
        while (received.size() < size) {
            const auto count = socket_.read(buffer, from_now(30s));
            EXPECT_FALSE(fails_with(count, ErrorCode::timed_out));
            if (count.value_or(0) == 0) {
                break;
            }
            received.append(buffer.data(), *count);
        }
        return received;
    }

    [[nodiscard]] const Socket& socket() const { return socket_; }

private:
    Socket socket_;
};

}  // namespace holdfast::testing
