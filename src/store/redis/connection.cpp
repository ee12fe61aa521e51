#include "store/redis/connection.hpp"

#include <poll.h>

#include <algorithm>
#include <span>
#include <thread>

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/ssl.hpp>
#include <fmt/core.h>
#include <hiredis/hiredis.h>

#include <holdfast/core/units.hpp>

namespace holdfast::detail::redis {

namespace asio = boost::asio;
using boost::system::error_code;

/// Asio's asynchronous calls, each run to its end or to a limit on the caller's thread.
class Connection::Transport {
public:
    using Socket = asio::generic::stream_protocol::socket;

    /// How long the next waits may be.
    Transport& within(Duration patience, const std::stop_token& stop) {
        patience_ = patience;
        stop_ = &stop;
        return *this;
    }

    void connect(const Address& address) {
        error_code error;
        for (const auto& endpoint : resolve(address)) {
            socket_ = Socket(io_);
            // A child process must not keep the connection open.
            const int descriptor = ::socket(endpoint.protocol().family(), SOCK_STREAM | SOCK_CLOEXEC, 0);
            if (descriptor < 0) {
                error = {errno, boost::system::system_category()};
                continue;
            }
            socket_.assign(endpoint.protocol(), descriptor);
            error = run([&](auto done) { socket_.async_connect(endpoint, done); });
            if (!error) {
                break;
            }
        }
        require(error, "cannot connect");
        if (address.port != 0) {
            socket_.set_option(asio::ip::tcp::no_delay(true));
        }
    }

    void start_tls(const Tls& tls, const std::string& host) {
        asio::ssl::context context = tls_context(tls);
        SSL* session = secure_.emplace(socket_, context).native_handle();
        const std::string& name = tls.server_name.empty() ? host : tls.server_name;
        // It takes an address too, but that must not be sent as the server's name.
        SSL_set1_host(session, name.c_str());
        if (error_code not_address; (asio::ip::make_address(name, not_address), not_address)) {
            SSL_set_tlsext_host_name(session, name.c_str());
        }
        const error_code error =
            run([&](auto done) { secure_->async_handshake(asio::ssl::stream_base::client, done); });
        if (const long verdict = SSL_get_verify_result(session);
            error && tls.verify && verdict != X509_V_OK) {
            throw BadResult(Error::invalid_input(
                fmt::format("its certificate is refused: {}", X509_verify_cert_error_string(verdict))));
        }
        require(error, "cannot start TLS");
    }

    void send(const std::vector<std::string_view>& pieces) {
        std::vector<asio::const_buffer> buffers(pieces.size());
        std::ranges::transform(pieces, buffers.begin(),
                               [](std::string_view piece) { return asio::buffer(piece); });
        for (std::span rest(buffers); !rest.empty();) {
            require(run([&](auto done) {
                        secure_ ? secure_->async_write_some(rest, done)
                                : socket_.async_write_some(rest, done);
                    }),
                    "cannot send");
            for (; !rest.empty() && transferred_ >= rest.front().size(); rest = rest.subspan(1)) {
                transferred_ -= rest.front().size();
            }
            if (!rest.empty()) {
                rest.front() += transferred_;
            }
        }
    }

    Reply receive() {
        while (true) {
            void* reply = nullptr;
            if (redisReaderGetReply(reader_.get(), &reply) != REDIS_OK) {
                throw BadResult(Error::invalid_input("it does not answer as Redis does"));
            }
            if (reply != nullptr) {
                return Reply(static_cast<redisReply*>(reply));
            }
            const SteadyTime start = std::chrono::steady_clock::now();
            // Being put to sleep and woken costs a third of a round trip to a server on this machine.
            while (answers_quickly_ && !is_readable() &&
                   std::chrono::steady_clock::now() - start < quick_answer) {
                std::this_thread::yield();
            }
            const auto buffer = asio::buffer(buffer_);
            require(run([&](auto done) {
                        secure_ ? secure_->async_read_some(buffer, done)
                                : socket_.async_read_some(buffer, done);
                    }),
                    "no reply");
            answers_quickly_ = std::chrono::steady_clock::now() - start < quick_answer;
            redisReaderFeed(reader_.get(), buffer_.data(), transferred_);
        }
    }

    bool is_readable() {
        pollfd readable{.fd = socket_.native_handle(), .events = POLLIN, .revents = 0};
        return ::poll(&readable, 1, 0) != 0;
    }

private:
    static asio::ssl::context tls_context(const Tls& tls) try {
        asio::ssl::context context(asio::ssl::context::tls_client);
        SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
        context.set_verify_mode(tls.verify ? asio::ssl::verify_peer : asio::ssl::verify_none);
        tls.ca_file.empty() ? context.set_default_verify_paths() : context.load_verify_file(tls.ca_file);
        if (!tls.cert_file.empty()) {
            context.use_certificate_chain_file(tls.cert_file);
            context.use_private_key_file(tls.key_file.empty() ? tls.cert_file : tls.key_file,
                                         asio::ssl::context::pem);
        }
        return context;
    } catch (const boost::system::system_error& error) {
        throw BadResult(Error::invalid_input(error.code().message())
                            .within("cannot read ca_file, cert_file or key_file"));
    }

    std::vector<asio::generic::stream_protocol::endpoint> resolve(const Address& address) {
        if (address.port == 0) {
            return {asio::local::stream_protocol::endpoint(address.host)};
        }
        error_code not_address;
        if (const auto literal = asio::ip::make_address(address.host, not_address); !not_address) {
            return {asio::ip::tcp::endpoint(literal, address.port)};
        }
        std::vector<asio::generic::stream_protocol::endpoint> endpoints;
        require(run([&](auto done) {
                    resolver_.async_resolve(address.host, std::to_string(address.port),
                                            asio::ip::tcp::resolver::numeric_service,
                                            [&endpoints, done](error_code error, const auto& found) {
                                                for (const auto& entry : found) {
                                                    endpoints.emplace_back(entry.endpoint());
                                                }
                                                done(error);
                                            });
                }),
                "cannot resolve its name");
        return endpoints;
    }

    template <class Start>
    error_code run(Start start) {
        std::optional<error_code> outcome;
        io_.restart();
        start([this, &outcome](error_code error, std::size_t bytes = 0) {
            outcome = error;
            transferred_ = bytes;
        });
        {
            const std::stop_callback interrupt(*stop_, [this] { io_.stop(); });
            io_.run_for(patience_);
        }
        if (!outcome && !stop_->stop_requested()) {
            // The time may have passed while this process stood still, with the answer waiting.
            io_.poll();
        }
        if (outcome) {
            return *outcome;
        }
        // The operation refers to this frame, so it must end here.
        resolver_.cancel();
        socket_ = Socket(io_);
        io_.restart();
        io_.run();
        return asio::error::timed_out;
    }

    void require(error_code error, std::string_view action) const {
        if (error) {
            const std::string cause = error == asio::error::timed_out
                                          ? "silent for " + format_duration(patience_)
                                          : error.message();
            throw BadResult(Error::transient(error == asio::error::eof ? "it closed the connection" : cause)
                                .within(action));
        }
    }

    static constexpr std::chrono::microseconds quick_answer{200};

    asio::io_context io_{1};
    asio::ip::tcp::resolver resolver_{io_};
    Socket socket_{io_};
    std::optional<asio::ssl::stream<Socket&>> secure_;
    std::unique_ptr<redisReader, decltype(&redisReaderFree)> reader_{redisReaderCreate(), redisReaderFree};
    std::array<char, 65536> buffer_;
    std::size_t transferred_ = 0;
    bool answers_quickly_ = false;
    Duration patience_{};
    const std::stop_token* stop_ = nullptr;
};

Connection::Connection(const Address& address, const std::optional<Tls>& tls, Duration patience,
                       const std::stop_token& stop) try
    : address_(address), transport_(std::make_unique<Transport>()) {
    transport_->within(patience, stop).connect(address);
    if (tls) {
        transport_->start_tls(*tls, address.host);
    }
} catch (const boost::system::system_error& error) {
    throw BadResult(Error::transient(error.code().message()).within("cannot connect"));
}

Connection::~Connection() = default;

void Connection::send(const Command& command, Duration patience, const std::stop_token& stop) {
    transport_->within(patience, stop).send(command.pieces());
}

Reply Connection::receive(Duration patience, const std::stop_token& stop) {
    return transport_->within(patience, stop).receive();
}

bool Connection::is_stale() const {
    return transport_->is_readable();
}

}  // namespace holdfast::detail::redis
