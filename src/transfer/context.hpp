#pragma once

#include <atomic>

#include <holdfast/core/backoff.hpp>
#include <holdfast/policy/rate_limiter.hpp>
#include <holdfast/transfer/options.hpp>
#include <holdfast/transfer/route.hpp>

#include "transfer/buffer_pool.hpp"
#include "transfer/gate.hpp"
#include "transfer/health.hpp"
#include "transfer/rule.hpp"

namespace holdfast::transfer {

/// The source or the destination.
struct Side {
    Side(std::string its_role, const objects::Location& location, const Options& options);

    const std::string role;
    objects::ObjectStore& store;
    const std::string identity;
    const objects::Capabilities can;
    /// Chunks take far longer than other requests, so each kind has its own measure of latency.
    Gate requests;
    Gate chunks;
    Counter& failures;
};

/// What all of one process's work on a route shares. Thread-safe.
class Context {
public:
    /// Refuses a route or options that cannot work. It does no I/O.
    [[nodiscard]] static Result<std::unique_ptr<Context>> create(Route route, Options options);

    [[nodiscard]] bool is_tree() const { return route.source.key.empty(); }
    [[nodiscard]] std::uint32_t concurrency() const { return *options.concurrency; }
    /// The key that `side` has for the source's `key`.
    [[nodiscard]] const std::string& key_at(const Side& side, const std::string& key) const;
    /// Names this version of this object at this source.
    [[nodiscard]] std::string stamp_of(const objects::Object& object) const;
    [[nodiscard]] Judgement judge(const objects::Object& original, const objects::Object& copy) const;
    /// The write that copies `object` over the version `replaces`.
    [[nodiscard]] objects::Write write_for(const objects::Object& object,
                                           std::optional<std::string> replaces) const;

    /// Whether an object of this size goes in chunks.
    [[nodiscard]] bool is_large(std::uint64_t size) const;
    [[nodiscard]] std::uint64_t chunk_bytes_for(std::uint64_t size) const;
    [[nodiscard]] Backoff backoff() const;

    /// Waits until `bytes` more may pass.
    [[nodiscard]] Result<> pace(std::size_t bytes, const std::stop_token& stop) const;
    void report(const ObjectReport& object);

    /// Ends this process's work. The first reason is kept.
    void halt(Error reason);
    [[nodiscard]] std::stop_token halted() const { return halt_.get_token(); }
    [[nodiscard]] std::optional<Error> halt_reason() const;

    const Route route;
    const Options options;
    Side source;
    Side destination;
    BufferPool buffers;
    Health health;
    std::atomic<std::uint64_t> bytes_sent = 0;
    Counter& bytes_metric;

private:
    Context(Route its_route, Options its_options, std::optional<policy::RateLimiter> bandwidth);

    const std::optional<policy::RateLimiter> bandwidth_;
    std::array<Counter*, 4> outcome_metrics_{};
    Mutex reporting_;
    mutable Mutex mutex_;
    std::optional<Error> halt_reason_ HOLDFAST_GUARDED_BY(mutex_);
    std::stop_source halt_;
    std::vector<Metrics::Watch> gauges_;
    std::shared_ptr<void> readiness_;
};

}  // namespace holdfast::transfer
