#include "store/redis/attendance.hpp"

#include <thread>

#include "core/catching.hpp"
#include "core/wait.hpp"

namespace holdfast::detail::redis {
namespace {

class Subscription {
public:
    Subscription(Link& link, std::string channel) : link_(link), channel_(std::move(channel)) {
        subscribe({});
        keeper_ = std::jthread([this](const std::stop_token& stop) { keep(stop); });
    }

private:
    void ask(const Words& words, const std::stop_token& stop) {
        connection_->send(words.command(), link_.patience(), stop);
        if (const Reply reply = connection_->receive(link_.patience(), stop); reply.error()) {
            link_.nodes().forget(connection_->address());
            throw BadResult(Error::permanent(std::string(*reply.error()))
                                .within("cannot subscribe to a channel of Redis"));
        }
    }

    void subscribe(const std::stop_token& stop) {
        connection_ = link_.nodes().connect(link_.slot_of(channel_), link_.patience(), stop);
        ask({"SSUBSCRIBE", channel_}, stop);
    }

    void keep(const std::stop_token& stop) {
        bool subscribed = true;
        while (sleep_unless_stopped(Duration{subscribed ? 1000 : 200}, stop)) {
            subscribed = catching([&] {
                             subscribed && !connection_->is_stale() ? ask({"PING"}, {}) : subscribe(stop);
                         }).has_value();
        }
        // Redis would notice the closed connection too, but perhaps only after the caller's next question.
        if (subscribed) {
            std::ignore = catching([&] { ask({"SUNSUBSCRIBE", channel_}, {}); });
        }
    }

    Link& link_;
    const std::string channel_;
    std::unique_ptr<Connection> connection_;
    std::jthread keeper_;
};

std::string channel_for(const Keyspace& keyspace, const std::string& name) {
    return keyspace.own_key("attending:" + name);
}

}  // namespace

Attendance attend(Keyspace& keyspace, const std::string& name) {
    return std::make_shared<Subscription>(keyspace.link, channel_for(keyspace, name));
}

bool attended(Keyspace& keyspace, const std::string& name) {
    const std::string channel = channel_for(keyspace, name);
    return keyspace.link.run(keyspace.link.slot_of(channel), {"PUBSUB", "SHARDNUMSUB", channel})[1].number() >
           0;
}

}  // namespace holdfast::detail::redis
