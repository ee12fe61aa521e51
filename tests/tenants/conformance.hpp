#pragma once

// What every Store must do for tenants.

#include <holdfast/jobs/tenants.hpp>

#include "jobs/pace.hpp"
#include "store/conformance.hpp"

namespace holdfast::testing {

class TenantConformance : public Conformance {
protected:
    /// Each job is named after its tenant, or "-" if it has none.
    static Ids add_to(const Queue& target, const std::string& tenant, std::size_t count,
                      JobOptions options = {}) {
        options.tenant = tenant;
        return target
            .add_bulk(std::vector(count, JobSpec{.name = tenant.empty() ? "-" : tenant, .opts = options}))
            .value();
    }
    Ids add_for(const std::string& tenant, std::size_t count, JobOptions options = {}) const {
        return add_to(queue, tenant, count, std::move(options));
    }

    static std::string names_of(const std::vector<Claim>& claims) {
        std::string names;
        for (const Claim& claim : claims) {
            names += claim.name;
        }
        return names;
    }
    /// Claims, and says whose the jobs were.
    std::string claim_names(std::size_t count) const { return names_of(worker.claim(count)); }

    /// Settles a job as the engine does, and applies what follows for the adaptive limit.
    static void settle(const Claimer& claimer, const Claim& claim, Settlement settlement,
                       std::optional<Holdup> holdup = {}) {
        const ExchangeReply reply = claimer.exchange(
            {.writes = {{.lease = claim.lease, .settlement = std::move(settlement), .holdup = holdup}}});
        ASSERT_THAT(reply.writes, ElementsAre(WriteStatus::applied));
        for (const PaceReport& report : reply.reports) {
            if (const auto pace = review_pace(report)) {
                claimer.exchange({.paces = {*pace}});
            }
        }
    }
    void complete(const Claim& claim) const { settle(worker, claim, Complete{.result = "1"}); }
    void hold_up(const Claim& claim, Holdup::Cause cause, Duration wait) const {
        settle(worker, claim, Postpone{.delay = wait, .counted = true}, Holdup{.cause = cause, .wait = wait});
    }

    TenantStatus status(const std::string& tenant) const { return tenants.status(tenant).value(); }

    Tenants tenants{client};
};

}  // namespace holdfast::testing
