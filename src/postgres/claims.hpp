#pragma once

// A relay's statements. Each call is one round trip that commits by itself, so a relay that freezes holds no
// lock.
//
// A claim keeps other relays off its rows and their keys until its lease ends or its relay's session does.
// Order does not rest on that: every batch starts each key at its oldest undelivered row, so two relays on
// one key can repeat an event, but never send one early.

#include "postgres/verdict.hpp"

namespace holdfast::postgres {

struct Claimant {
    /// Its relay holds this advisory lock for as long as it lives.
    std::int64_t relay = 0;
    /// A new claim replaces the one before it with this id.
    std::int64_t id = 0;
};

struct BusyTopic {
    std::string name;
    /// Otherwise all that it has is waiting for a retry.
    bool has_work = false;
};

struct Claim {
    std::vector<std::int64_t> rows{};
    /// Rows were found behind a failure and held, so there may be more to claim even if `rows` is empty.
    bool held_some = false;
};

/// The topics that have pending events.
[[nodiscard]] Result<std::vector<BusyTopic>> find_busy_topics(const Pool& pool, const Deadline& deadline);

/// Claims the topic's oldest free rows: at most `limit`, and little more than 32 MiB.
[[nodiscard]] Result<Claim> claim_rows(const Pool& pool, const Claimant& claimant, const std::string& topic,
                                       std::uint32_t limit, const Deadline& lease);

/// Applies `verdict` and ends the claim. Setbacks are dropped if the claim has been lost.
[[nodiscard]] Result<> settle_claim(const Pool& pool, const Claimant& claimant, const std::string& topic,
                                    const Judgement& verdict, const Deadline& deadline);

}  // namespace holdfast::postgres
