#pragma once

#include <map>

#include "core/mutex.hpp"
#include "store/redis/connection.hpp"

namespace holdfast::detail::redis {

/// Where a call must go. Outside a cluster all keys are in slot zero.
using Slot = std::uint16_t;

/// The part of `key` between its first braces, which alone decides its slot; empty if it has none.
[[nodiscard]] std::string_view hash_tag(std::string_view key);
[[nodiscard]] Slot cluster_slot(std::string_view key);

inline constexpr int minimum_version = 7;

/// Finds the server for a slot, and makes connections to it that are ready for use. Thread-safe. Calls throw
/// BadResult: `transient` if trying again may help.
class Nodes {
public:
    explicit Nodes(Settings settings) : settings_(std::move(settings)), candidates_(settings_.addresses) {}

    [[nodiscard]] const Settings& settings() const { return settings_; }

    /// An idle connection, or else a new one.
    [[nodiscard]] std::unique_ptr<Connection> take(Slot slot, Duration patience, const std::stop_token& stop);
    [[nodiscard]] std::unique_ptr<Connection> connect(Slot slot, Duration patience,
                                                      const std::stop_token& stop);
    void give_back(std::unique_ptr<Connection> connection);

    /// That server failed, or no longer serves what it did. The next call looks anew.
    void forget(const Address& address);
    /// One slot for each primary.
    [[nodiscard]] std::vector<Slot> primaries(Duration patience);

private:
    [[nodiscard]] std::optional<Address> known_address(Slot slot) HOLDFAST_REQUIRES(mutex_);
    [[nodiscard]] Address locate(Slot slot, Duration patience, const std::stop_token& stop);
    /// Asks the sentinels or the cluster's nodes, one after another, which servers are the primaries.
    void discover(Duration patience, const std::stop_token& stop);

    const Settings settings_;
    Mutex mutex_;
    std::vector<Address> candidates_ HOLDFAST_GUARDED_BY(mutex_);
    /// Each range of slots, by its first.
    std::map<Slot, Address> primaries_ HOLDFAST_GUARDED_BY(mutex_);
    std::multimap<Address, std::unique_ptr<Connection>> idle_ HOLDFAST_GUARDED_BY(mutex_);
};

}  // namespace holdfast::detail::redis
