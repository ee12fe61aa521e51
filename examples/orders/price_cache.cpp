#include "price_cache.hpp"

#include <sys/time.h>

namespace orders {
namespace {

using holdfast::Deadline;
using holdfast::Error;
using holdfast::Result;

timeval time_until(const Deadline& deadline) {
    // To hiredis, zero means for ever.
    const auto left = std::max(deadline.left(), holdfast::Duration{1}).count();
    return {.tv_sec = left / 1000, .tv_usec = left % 1000 * 1000};
}

}  // namespace

Result<std::optional<std::string>> PriceCache::get(const std::string& key, const Deadline& deadline) {
    return call({"GET", key}, deadline);
}

Result<> PriceCache::put(const std::string& key, const std::string& value, const Deadline& deadline) {
    return call({"SET", key, value, "EX", "60"}, deadline).map([](const auto& /*reply*/) {});
}

PriceCache::Connection PriceCache::take_connection(const Deadline& deadline) {
    if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
        Connection connection = std::move(idle_.back());
        idle_.pop_back();
        return connection;
    }
    return {redisConnectWithTimeout(host_.c_str(), port_, time_until(deadline)), redisFree};
}

Result<std::optional<std::string>> PriceCache::call(const std::vector<std::string>& words,
                                                    const Deadline& deadline) {
    Connection connection = take_connection(deadline);
    if (!connection || connection->err != 0 ||
        redisSetTimeout(connection.get(), time_until(deadline)) != REDIS_OK) {
        return fail(Error::transient("cannot connect to the cache"));
    }
    std::vector<const char*> starts;
    std::vector<std::size_t> sizes;
    for (const std::string& word : words) {
        starts.push_back(word.data());
        sizes.push_back(word.size());
    }
    const std::unique_ptr<redisReply, void (*)(void*)> reply(
        static_cast<redisReply*>(
            redisCommandArgv(connection.get(), static_cast<int>(words.size()), starts.data(), sizes.data())),
        freeReplyObject);
    if (!reply || reply->type == REDIS_REPLY_ERROR) {
        // The connection is dropped: a late reply on it would answer the wrong command.
        const std::string reason = reply ? reply->str : connection->errstr;
        return fail(
            (deadline.expired() ? Error::timed_out(reason) : Error::transient(reason)).within("cache"));
    }
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(connection));
    return reply->type == REDIS_REPLY_NIL ? std::nullopt : std::optional(std::string(reply->str, reply->len));
}

}  // namespace orders
