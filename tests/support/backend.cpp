#include "support/backend.hpp"

#include "support/redis_server.hpp"
#include "support/temp_folder.hpp"

namespace holdfast::testing {
namespace {

class SqliteBackend final : public Backend {
public:
    [[nodiscard]] std::string url() const override { return folder_ / "store.db"; }
    [[nodiscard]] bool sees_dead_sessions() const override { return true; }

private:
    TempFolder folder_;
};

class RedisBackend final : public Backend {
public:
    explicit RedisBackend(std::string program) : server_({}, std::move(program)) {}

    [[nodiscard]] std::string url() const override { return server_.url(); }
    [[nodiscard]] bool sees_dead_sessions() const override { return false; }

    /// Leases and rate windows are keys that expire, which the manual clock does not reach.
    void advance(Duration time) override {
        Backend::advance(time);
        server_.call({"EVAL",
                      "for _, key in ipairs(redis.call('KEYS', '*')) do local left = redis.call('PTTL', key)"
                      " if left >= 0 then redis.call('PEXPIRE', key, left - ARGV[1]) end end",
                      "0", std::to_string(time.count())});
    }

private:
    RedisServer server_;
};

}  // namespace

std::vector<std::string> backend_names() {
    std::vector<std::string> names{"sqlite", "redis", "valkey"};
    names.resize(valkey_program() ? 3 : 2);
    return names;
}

std::unique_ptr<Backend> make_backend(const std::string& name) {
    if (name == "sqlite") {
        return std::make_unique<SqliteBackend>();
    }
    return std::make_unique<RedisBackend>(name == "redis" ? "redis-server" : valkey_program().value());
}

}  // namespace holdfast::testing
