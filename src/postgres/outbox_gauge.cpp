#include <atomic>
#include <thread>

#include <holdfast/core/log.hpp>
#include <holdfast/postgres/outbox.hpp>

#include "core/wait.hpp"
#include "postgres/pool_state.hpp"

namespace holdfast::postgres {

struct OutboxGauge::State {
    State(Pool watched, Duration period) : pool(std::move(watched)) {
        const PoolOptions& options = pool.state().options;
        gauges.push_back(options.metrics->gauge("holdfast_postgres_outbox_oldest_pending_seconds",
                                                "The age of the oldest event that is still to be delivered",
                                                {{"pool", options.name}},
                                                [this] { return oldest_seconds(); }));
        for (const auto& [name, count] :
             {std::pair("pending", &pending), std::pair("held", &held), std::pair("set_aside", &set_aside)}) {
            gauges.push_back(options.metrics->gauge(
                "holdfast_postgres_outbox_events", "Events in the outbox, up to 100,000",
                {{"pool", options.name}, {"state", name}},
                [source = count] { return static_cast<double>(source->load()); }));
        }
        reader = std::jthread([this, period](const std::stop_token& stop) {
            do {
                read();
            } while (sleep_unless_stopped(std::max(period, Duration{1}), stop));
        });
    }

    void read() {
        const auto status = outbox_status(pool, Deadline::after(std::chrono::seconds{2}));
        is_stale = !status;
        if (!status) {
            log(LogLevel::info, "the outbox's status was not read", {{"error", status.error().message}});
            return;
        }
        pending = status->pending;
        held = status->held;
        set_aside = status->set_aside;
        age = status->oldest_pending_age;
        read_at = std::chrono::steady_clock::now();
    }

    [[nodiscard]] double oldest_seconds() const {
        std::chrono::duration<double> oldest = age.load();
        if (is_stale && oldest.count() > 0) {
            oldest += std::chrono::steady_clock::now() - read_at.load();
        }
        return oldest.count();
    }

    Pool pool;
    std::atomic<std::uint64_t> pending = 0;
    std::atomic<std::uint64_t> held = 0;
    std::atomic<std::uint64_t> set_aside = 0;
    std::atomic<Duration> age = Duration{};
    std::atomic<SteadyTime> read_at = SteadyTime{};
    std::atomic<bool> is_stale = false;
    std::vector<Metrics::Watch> gauges;
    std::jthread reader;
};

OutboxGauge::OutboxGauge(Pool pool, Duration period)
    : state_(std::make_shared<State>(std::move(pool), period)) {}

double OutboxGauge::oldest_pending_seconds() const {
    return state_->oldest_seconds();
}

}  // namespace holdfast::postgres
