#pragma once

#include "store/redis/keyspace.hpp"

namespace holdfast::detail::redis {

class RedisSession final : public Session {
public:
    /// Throws BadResult.
    RedisSession(Keyspace& keyspace, SessionOptions options);
    ~RedisSession() override;

    [[nodiscard]] Result<ExchangeReply> exchange(const Exchange& request) override;
    void keep_alive(std::span<const Lease> leases) override;
    void wait_for_work(const std::stop_token& stop) override;
    /// So that one script blocks Redis for a few milliseconds at most.
    [[nodiscard]] std::size_t batch_size() const override { return 250; }

private:
    void describe(ScriptCall& call, const Exchange& request);
    [[nodiscard]] ExchangeReply read_reply(const Value& reply, std::size_t first_queue) const;
    [[nodiscard]] bool pop_marker(const std::stop_token& stop);

    Keyspace& keyspace_;
    const SessionOptions options_;
    std::vector<std::string> queue_keys_;
    /// A request's number is also the token of the claims that it makes.
    Sequence sequence_;
    bool answered_ = true;
    bool has_spawned_ = false;
    /// It has popped a marker since the last exchange.
    std::atomic<bool> woken_ = false;
    std::uint64_t reclaim_round_ = 0;
    /// Only `wait_for_work` uses it.
    std::unique_ptr<Connection> watch_;
};

/// Adds one queue's claims. See claims.lua for the format. Throws BadResult.
void read_claims(const Value& described, const Lease& lease, std::vector<Claim>& claims);

}  // namespace holdfast::detail::redis
