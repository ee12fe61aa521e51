#include "support/delay_line.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>

namespace holdfast::testing {
namespace {

/// Reads until the other side has finished sending, or `take` returns false.
void read_pieces(const http::Socket& from, const std::function<bool(std::string_view)>& take) {
    std::string buffer(std::size_t{256} << 10, '\0');
    std::size_t count = 0;
    do {
        count = from.read(buffer, SteadyTime::max()).value_or(0);
    } while (count > 0 && take({buffer.data(), count}));
}

/// The bytes that are on their way. An empty piece is the last.
class Wire {
public:
    void put(std::string_view bytes, SteadyTime due) {
        constexpr std::size_t most_pieces = 256;
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return pieces_.size() < most_pieces; });
        pieces_.emplace_back(bytes, due);
        changed_.notify_all();
    }

    std::string take() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return !pieces_.empty(); });
        auto [bytes, due] = std::move(pieces_.front());
        pieces_.pop_front();
        changed_.notify_all();
        lock.unlock();
        std::this_thread::sleep_until(due);
        return std::move(bytes);
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::pair<std::string, SteadyTime>> pieces_;
};

void relay_late(const http::Socket& client, const http::Socket& server, std::chrono::microseconds delay) {
    Wire wire;
    const std::jthread receiver([&] {
        read_pieces(server, [&](std::string_view bytes) {
            wire.put(bytes, std::chrono::steady_clock::now() + delay);
            return true;
        });
        wire.put({}, {});
    });
    const std::jthread sender([&] {
        for (std::string bytes = wire.take(); !bytes.empty(); bytes = wire.take()) {
            if (!client.write(bytes, SteadyTime::max())) {
                server.shut_down();
            }
        }
        client.finish_sending();
    });
    read_pieces(client,
                [&](std::string_view bytes) { return server.write(bytes, SteadyTime::max()).has_value(); });
    server.finish_sending();
}

}  // namespace

DelayLine::DelayLine(int upstream_port, std::chrono::microseconds round_trip) {
    const http::Address upstream{.host = "127.0.0.1", .port = static_cast<std::uint16_t>(upstream_port)};
    const auto serve = [=](const http::Socket& client, const std::stop_token& /*stop*/) {
        std::this_thread::sleep_for(round_trip);
        const auto server =
            http::Socket::connect(upstream, client.interrupt(), http::from_now(std::chrono::seconds{10}));
        relay_late(client, server.value(), round_trip);
    };
    listener_ = http::Listener::start("127.0.0.1:0", {.serve = serve, .max_connections = 1000}).value();
}

}  // namespace holdfast::testing
