#pragma once

#include <array>
#include <map>
#include <unordered_map>

#include <boost/endian/arithmetic.hpp>

#include <holdfast/jobs/tenants.hpp>

#include "store/sqlite/database.hpp"
#include "store/sqlite/keys.hpp"
#include "store/sqlite/probing.hpp"

namespace holdfast::detail::sqlite {

/// What changes with each of a tenant's jobs.
struct TenantCounts {
    std::uint64_t backlog = 0;
    std::uint64_t active = 0;
    std::uint64_t finished = 0;
    /// Its rate is a token bucket, which is full again at this microsecond.
    std::int64_t full_at = 0;
    /// When the window of its rate began in which `started` jobs did, after `started_before` in the last.
    WallTime window{};
    std::uint32_t started = 0;
    std::uint32_t started_before = 0;

    [[nodiscard]] std::uint64_t& count(JobState state) {
        if (is_finished(state)) {
            return finished;
        }
        return state == JobState::active ? active : backlog;
    }

    bool operator==(const TenantCounts&) const = default;
};

/// What seldom changes.
struct TenantState {
    std::string settings{};
    bool paused = false;
    std::uint32_t pinned = 0;
    WallTime cooldown_until{};
    Probing probing{};
    Pace pace{};
    /// One of its lanes is parked until a job ends.
    bool full = false;
    /// Set while it has neither jobs nor settings.
    std::optional<WallTime> forget_at{};

    bool operator==(const TenantState&) const = default;
};

struct TenantRow : TenantCounts, TenantState {
    TenantId id = 0;
    /// The queue whose lane was last given a job.
    QueueId joined = 0;
    bool freed_slot = false;
    const Tier* limits = nullptr;
    TenantCounts stored_counts{};
    TenantState stored_state{};

    /// One of its jobs is no longer in `state`.
    void leave(JobState state) {
        --count(state);
        freed_slot = freed_slot || state == JobState::active;
    }
};

/// The tenants that a transaction has touched. Each is read once, and written back once at its end; a row
/// stays where it is until then.
class TenantRows {
public:
    TenantRows(Database& database, const std::string& prefix) : db_(database), prefix_(prefix) {}

    /// Null for zero, which stands for no tenant.
    [[nodiscard]] TenantRow* find(TenantId id);
    [[nodiscard]] TenantRow* find(const std::string& name);
    [[nodiscard]] TenantRow& find_or_create(const std::string& name);

    /// The limits that `settings` give, and the text of their tier.
    [[nodiscard]] const Tier& limits(const std::string& settings);
    [[nodiscard]] std::string tier_text(const std::string& settings);
    [[nodiscard]] const Tier& limits(TenantRow& tenant) {
        return *(tenant.limits = tenant.limits ? tenant.limits : &limits(tenant.settings));
    }

    /// Those that are `full`, but have had a job end since this was last asked.
    [[nodiscard]] std::vector<TenantRow*> freed();
    void write_back(WallTime now);

private:
    /// A tenant's place in a row of `tenant_counts`: its TenantCounts, or zeros if there is no such tenant.
    struct Slot {
        boost::endian::little_uint64_t backlog;
        boost::endian::little_uint32_t active;
        boost::endian::little_uint64_t finished;
        boost::endian::little_int64_t full_at;
        boost::endian::little_int64_t window;
        boost::endian::little_uint32_t started;
        boost::endian::little_uint32_t started_before;
        std::uint8_t exists;
        /// It has a row in `tenant_states`. Most do not.
        std::uint8_t has_state;
    };
    /// A round serves tenants in the order of their ids, so neighbours share a row.
    static constexpr TenantId block_size = 16;
    struct Block {
        std::array<Slot, block_size> slots{};
        std::array<std::optional<TenantRow>, block_size> rows;
        bool changed = false;

        // NOLINTNEXTLINE(modernize-use-equals-default): that one would first fill all the rows with zeros
        Block() {}
    };

    [[nodiscard]] Block& block_of(TenantId id);
    void store(TenantId id, const Slot& slot);
    void forget_some(WallTime now);

    Database& db_;
    const std::string& prefix_;
    std::map<TenantId, Block> blocks_;
    std::pair<const TenantId, Block>* last_block_ = nullptr;
    std::vector<TenantRow*> rows_;
    std::unordered_map<std::string, TenantRow*> by_name_;
    std::map<std::string, Tier> limits_;
    std::size_t created_ = 0;
};

}  // namespace holdfast::detail::sqlite
