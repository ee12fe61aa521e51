// Faults for raw TCP.

#include <functional>
#include <thread>

#include <holdfast/core/log.hpp>

#include "ops/chaos_parts.hpp"

namespace holdfast::ops {
namespace {

/// One connection, with a thread for each direction, so that neither can block the other.
class TcpRelay {
public:
    TcpRelay(FaultRules& rules, const http::Socket& client, const http::Socket& server)
        : rules_(rules), client_(client), server_(server) {}

    void run(const std::stop_token& disconnected) {
        const std::stop_callback on_disconnect(disconnected, [this] { close(); });
        const std::jthread replies([this] { pump(server_, client_, &TcpRelay::pass_reply); });
        pump(client_, server_, &TcpRelay::pass_request);
    }

private:
    using Pass = bool (TcpRelay::*)(std::span<char>);

    void close() const {
        client_.shut_down();
        server_.shut_down();
    }

    void pump(const http::Socket& from, const http::Socket& to, Pass pass) {
        std::string buffer(std::size_t{64} << 10, '\0');
        while (true) {
            const auto count = from.read(buffer, SteadyTime::max());
            if (const auto cleared = rules_.total_black_hole(); cleared && &from == &server_) {
                swallow_until(*cleared);
            }
            if (count == 0U) {
                // A black hole does not pass on even the news that the server has gone.
                if (!swallowing_ || &from == &client_) {
                    to.finish_sending();
                }
                return;
            }
            if (!count || (!swallowing_ && !(this->*pass)(std::span(buffer).first(*count)))) {
                close();
                return;
            }
        }
    }

    void swallow_until(const std::stop_token& cleared) {
        if (!swallowing_.exchange(true)) {
            on_clear_.emplace(cleared, [this] { close(); });
        }
    }

    /// False if the connection is to close.
    static bool deliver(const http::Socket& to, std::span<char> bytes, Damage& damage,
                        std::atomic<std::uint64_t>& count) {
        const std::size_t passing = damage.apply(bytes);
        count += passing;
        return to.write({bytes.data(), passing}, SteadyTime::max()) && !damage.has_cut();
    }

    bool pass_request(std::span<char> bytes) {
        FaultPlan plan = rules_.plan("", {bytes.data(), bytes.size()}, true);
        if (plan.latency > Duration{} && !server_.pause(plan.latency)) {
            return false;
        }
        if (plan.is(Fault::Kind::black_hole)) {
            swallow_until(plan.cleared);
            return true;
        }
        Damage damage(plan, Fault::Kind::cut_request, Fault::Kind::flip_request, bytes.size());
        if (plan.fault && !damage.is_pending()) {
            const Lock lock(mutex_);
            for_reply_ = std::move(plan);
        }
        return deliver(server_, bytes, damage, rules_.request_bytes);
    }

    bool pass_reply(std::span<char> bytes) {
        FaultPlan plan;
        {
            const Lock lock(mutex_);
            std::swap(plan, for_reply_);
        }
        Damage damage(plan, Fault::Kind::cut_reply, Fault::Kind::flip_reply, bytes.size());
        return !plan.is(Fault::Kind::drop_reply) && deliver(client_, bytes, damage, rules_.reply_bytes);
    }

    FaultRules& rules_;
    const http::Socket& client_;
    const http::Socket& server_;
    Mutex mutex_;
    FaultPlan for_reply_ HOLDFAST_GUARDED_BY(mutex_);
    std::atomic<bool> swallowing_ = false;
    std::optional<std::stop_callback<std::function<void()>>> on_clear_;
};

}  // namespace

void relay_connection(FaultRules& rules, const http::Socket& client, const http::Address& upstream) {
    const std::stop_token disconnected = rules.disconnected();
    const auto server =
        http::Socket::connect(upstream, client.interrupt(), http::from_now(std::chrono::seconds{10}));
    if (server) {
        TcpRelay(rules, client, *server).run(disconnected);
    } else {
        log(LogLevel::info, "the chaos proxy closed a connection", {{"reason", server.error().message}});
    }
}

}  // namespace holdfast::ops
