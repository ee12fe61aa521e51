#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include <holdfast/core/backoff.hpp>
#include <holdfast/postgres/sink.hpp>

namespace holdfast::postgres {

struct RelayOptions {
    /// The topics to deliver. Empty: all of them.
    std::vector<std::string> topics{};
    /// An event is set aside once so many deliveries of it have failed.
    std::uint32_t attempts = 10;
    Backoff backoff{.kind = Backoff::Kind::exponential,
                    .delay = std::chrono::seconds{1},
                    .jitter = 0.25,
                    .cap = std::chrono::minutes{5}};
    /// How long a batch may take, and so how long a frozen relay holds up the keys in it. A relay that has
    /// died holds up nothing.
    Duration lease = std::chrono::seconds{30};
    /// How often it looks for work that no NOTIFY announces, such as a retry that is due.
    Duration poll = Duration{250};
    /// Return once nothing is left to deliver but what is set aside, or held behind that.
    bool until_empty = false;

    [[nodiscard]] Result<> validate() const;
};

struct RelayTotals {
    std::uint64_t delivered = 0;
    std::uint64_t set_aside = 0;
};

/// Delivers the outbox's events to `sink`, each at least once, until `stop`. Any number of relays may run. It
/// outlasts outages of the database and of the sink, and fails only on what waiting cannot mend, such as a
/// wrong password or missing tables. It keeps one connection beside the pool's, to listen on.
[[nodiscard]] Result<RelayTotals> relay(const Pool& pool, Sink& sink, const RelayOptions& options = {},
                                        const std::stop_token& stop = {});

}  // namespace holdfast::postgres
