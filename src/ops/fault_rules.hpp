#pragma once

#include <atomic>
#include <list>
#include <random>
#include <span>
#include <stop_token>

#include <holdfast/ops/chaos.hpp>

#include "core/mutex.hpp"

namespace holdfast::ops {

/// What is to happen to one request.
struct FaultPlan {
    Duration latency{};
    std::optional<Fault> fault{};
    /// Picks the offset where the fault gives none.
    std::uint64_t random = 0;
    /// Fires at the next `clear`.
    std::stop_token cleared{};

    [[nodiscard]] bool is(Fault::Kind kind) const { return fault && fault->kind == kind; }
};

/// Does a plan's cut or flip to one direction of a stream.
class Damage {
public:
    Damage() = default;
    /// Does nothing unless the plan's fault is `cut` or `flip`.
    Damage(const FaultPlan& plan, Fault::Kind cut, Fault::Kind flip, std::optional<std::uint64_t> size);

    [[nodiscard]] bool is_pending() const { return pending_; }
    /// Flips a byte of the stream's next part, or cuts it. Returns how many of its bytes pass.
    [[nodiscard]] std::size_t apply(std::span<char> bytes);
    [[nodiscard]] bool has_cut() const { return cuts_ && !pending_; }

private:
    bool cuts_ = false;
    bool pending_ = false;
    std::uint64_t random_ = 0;
    /// From the start of the next part.
    std::optional<std::uint64_t> offset_;
};

/// The faults in force, and the counts. Thread-safe.
class FaultRules {
public:
    FaultRules(std::uint64_t seed, bool tcp) : tcp_(tcp), random_(seed) {}

    [[nodiscard]] bool is_tcp() const { return tcp_; }
    [[nodiscard]] Result<> add(Fault fault);
    void clear();
    void disconnect();
    /// Fires at the next `disconnect`.
    [[nodiscard]] std::stop_token disconnected();

    /// Counts a request, and uses up the faults that hit it.
    [[nodiscard]] FaultPlan plan(std::string_view method, std::string_view text, bool has_body);
    /// While a black hole takes everything, even what a server sends unasked: the token of its end.
    [[nodiscard]] std::optional<std::stop_token> total_black_hole();

    [[nodiscard]] ChaosStats stats();
    [[nodiscard]] std::size_t size();

    std::atomic<std::uint64_t> request_bytes = 0;
    std::atomic<std::uint64_t> reply_bytes = 0;

private:
    [[nodiscard]] bool hits(Fault& fault) HOLDFAST_REQUIRES(mutex_);

    const bool tcp_;
    Mutex mutex_;
    std::mt19937_64 random_ HOLDFAST_GUARDED_BY(mutex_);
    std::list<Fault> faults_ HOLDFAST_GUARDED_BY(mutex_);
    std::stop_source cleared_ HOLDFAST_GUARDED_BY(mutex_);
    std::stop_source disconnected_ HOLDFAST_GUARDED_BY(mutex_);
    ChaosStats counts_ HOLDFAST_GUARDED_BY(mutex_);
};

}  // namespace holdfast::ops
