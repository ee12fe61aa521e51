#include "bench/support/hidden_quota.hpp"

#include <map>
#include <optional>
#include <random>
#include <stdexcept>

#include "jobs/pace.hpp"
#include "jobs/store.hpp"

namespace holdfast::bench {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

class QuotaService {
public:
    QuotaService(double quota, WallTime now) : quota_(quota), tokens_(quota), last_(now) {}

    detail::JobWrite answer(const detail::Lease& lease, WallTime now) {
        constexpr Duration retry_after = 3s;
        tokens_ = std::min(quota_, tokens_ + (quota_ * Seconds(now - std::exchange(last_, now)).count()));
        if (tokens_ >= 1) {
            tokens_ -= 1;
            ++served;
            return {.lease = lease, .settlement = detail::Complete{.result = "1", .keep = {.count = 0}}};
        }
        ++throttled;
        storms += now >= quiet_at_ ? 1 : 0;
        quiet_at_ = now + retry_after;
        return {.lease = lease,
                .settlement = detail::Postpone{.delay = retry_after, .counted = true},
                .holdup = detail::Holdup{.wait = retry_after}};
    }

    [[nodiscard]] double percent_throttled_since(const QuotaService& earlier) const {
        const double since = throttled - earlier.throttled;
        return 100 * since / (since + served - earlier.served);
    }

    double served = 0;
    double throttled = 0;
    int storms = 0;

private:
    double quota_;
    double tokens_;
    WallTime last_;
    WallTime quiet_at_;
};

}  // namespace

QuotaOutcome simulate_hidden_quota(const std::string& url, const Tier& tier, double quota,
                                   std::uint64_t seed) {
    constexpr std::size_t slots = 50;
    constexpr Duration tick = 20ms;
    ManualClock clock;
    const Client client = Client::open(url, {.clock = &clock}).value();
    check(Tenants(client).set_tier("default", tier));
    const auto session = client.store().open_session({.queues = {"q"}, .lease = 10min}).value();
    const std::vector<JobSpec> batch(1000, {.opts = {.tenant = "a"}});

    const WallTime began = clock.wall();
    QuotaService service(quota, began);
    std::mt19937_64 random(seed);
    std::multimap<WallTime, detail::JobWrite> in_flight;
    std::vector<detail::PaceWrite> paces;
    std::optional<QuotaService> once_down;
    for (double added = 0; service.storms <= 10;) {
        const WallTime now = clock.wall();
        if (now - began > 6h) {
            throw std::runtime_error("the limit has stopped growing");
        }
        if (added - service.served < 500) {
            added += static_cast<double>(client.queue("q").add_bulk(batch).value().size());
        }
        detail::Exchange request{.paces = std::exchange(paces, {}), .slots = slots, .held = in_flight.size()};
        while (!in_flight.empty() && in_flight.begin()->first <= now) {
            request.writes.push_back(in_flight.extract(in_flight.begin()).mapped());
        }
        const detail::ExchangeReply reply = session->exchange(request).value();
        for (const detail::PaceReport& report : reply.reports) {
            if (auto pace = detail::review_pace(report)) {
                if (!once_down && pace->pace.limit > 0 && pace->pace.limit <= quota) {
                    once_down = service;
                }
                paces.push_back(*std::move(pace));
            }
        }
        for (const detail::Claim& claim : reply.claims) {
            // Replies fall on ticks, so that several share a commit.
            const WallTime due =
                now - (now.time_since_epoch() % tick) + (tick * static_cast<int>(2 + (random() % 4)));
            in_flight.emplace(due, service.answer(claim.lease, now));
        }
        const Duration next_reply = in_flight.empty() ? 1s : in_flight.begin()->first - now;
        clock.advance(paces.empty() ? std::min(next_reply, reply.next_due.value_or(next_reply)) : 0s);
    }
    const Duration time = clock.wall() - began;
    return {.share_of_quota = 100 * service.served / (quota * Seconds(time).count()),
            .throttled = service.percent_throttled_since(QuotaService(quota, began)),
            .throttled_once_down = service.percent_throttled_since(once_down.value())};
}

}  // namespace holdfast::bench
