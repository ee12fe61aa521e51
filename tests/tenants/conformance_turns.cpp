// Fair turns, and the limits that a tenant is given.

#include <algorithm>

#include "tenants/conformance.hpp"

namespace holdfast::testing {

HOLDFAST_ON_EVERY_BACKEND(TenantConformance);

namespace {

TEST_P(TenantConformance, TurnsGoByWeightHoweverTheClaimsAreCut) {
    check(tenants.apply({.tiers = {{"gold", {.weight = 3}}}, .tenants = {{"a", {.tier = "gold"}}}}));
    add_for("a", 200);
    add_for("b", 50);
    add_for("", 50);
    std::string order;
    for (const std::size_t count : {1U, 1U, 1U, 1U, 1U, 2U, 3U}) {
        order += claim_names(count);
    }
    EXPECT_EQ(order, "-aaab-aaab");
    order = claim_names(100);
    EXPECT_EQ(std::ranges::count(order, 'a'), 60);
    EXPECT_EQ(std::ranges::count(order, 'b'), 20);
    // A tenant that is alone has every slot.
    EXPECT_EQ(claim_names(250).size(), 190U);
}

TEST_P(TenantConformance, NewcomersCannotKeepATenantFromItsTurn) {
    add_for("a", 5);
    add_for("z", 5);
    std::string order;
    for (int newcomer = 0; newcomer < 12; ++newcomer) {
        add_for("n" + std::to_string(100 + newcomer), 1);
        order += claim_names(1);
    }
    EXPECT_GE(std::ranges::count(order, 'a'), 2) << order;
    EXPECT_GE(std::ranges::count(order, 'z'), 2) << order;
}

TEST_P(TenantConformance, OrderAndPriorityHoldWithinATenantAndAmongJobsWithNone) {
    for (const std::string tenant : {"a", ""}) {
        add({.id = "last" + tenant, .tenant = tenant, .priority = limits::priority});
        add({.id = "low" + tenant, .tenant = tenant, .priority = 1});
        add({.id = "one" + tenant, .tenant = tenant});
        add({.id = "two" + tenant, .tenant = tenant});
        add({.id = "front" + tenant, .tenant = tenant, .lifo = true});
    }
    Ids order;
    for (int turn = 0; turn < 10; ++turn) {
        order.push_back(worker.claim_one().lease.id);
    }
    EXPECT_THAT(order,
                ElementsAre("front", "fronta", "one", "onea", "two", "twoa", "low", "lowa", "last", "lasta"));
}

TEST_P(TenantConformance, ConcurrencySpansQueuesAndWorkers) {
    check(tenants.set("a", {.concurrency = 3}));
    const Claimer other(client, {"other"});
    add_for("a", 2);
    add_to(client.queue("other"), "a", 5);
    const auto first = worker.claim(10);
    EXPECT_EQ(first.size(), 2U);
    EXPECT_EQ(other.claim(10).size(), 1U);
    EXPECT_THAT(other.claim(10), IsEmpty());
    EXPECT_EQ(std::pair(status("a").backlog, status("a").active), std::pair(4UL, 3UL));

    complete(first.front());
    EXPECT_EQ(other.claim(10).size(), 1U);
    check(tenants.set("a", {.concurrency = 4}));
    EXPECT_EQ(other.claim(10).size(), 1U);
    // What a destroyed queue was running no longer counts.
    check(queue.destroy());
    EXPECT_EQ(other.claim(10).size(), 1U);
    EXPECT_EQ(std::pair(status("a").backlog, status("a").active), std::pair(1UL, 4UL));
}

TEST_P(TenantConformance, HeadroomIsKeptForUrgentJobs) {
    check(tenants.set_tier("default", {.concurrency = 5, .headroom = 2, .urgent_priority = 1}));
    add_for("a", 10, {.priority = 2});
    const auto bulk = worker.claim(10);
    EXPECT_EQ(bulk.size(), 3U);
    const Ids urgent = add_for("a", 3, {.priority = 1});
    EXPECT_THAT(worker.claim_ids(10), ElementsAre(urgent[0], urgent[1]));
    complete(bulk[0]);
    complete(bulk[1]);
    EXPECT_THAT(worker.claim_ids(10), ElementsAre(urgent[2]));
    // A change of the tier reaches a tenant that is held.
    check(tenants.set_tier("default", {.concurrency = 6}));
    EXPECT_EQ(claim_names(10), "aa");
}

TEST_P(TenantConformance, ARateIsSpreadOverItsWindowAndHoldsNoOtherTenant) {
    check(tenants.apply({.tiers = {{"slow", {.rate = {.max = 60, .window = 1h}, .burst = 4}}},
                         .tenants = {{"a", {.tier = "slow"}}}}));
    add_for("a", 100);
    const ExchangeReply reply = worker.exchange({.slots = 50});
    EXPECT_EQ(reply.claims.size(), 4U);
    EXPECT_EQ(reply.next_due, 1min);
    add_for("b", 2);
    EXPECT_EQ(claim_names(50), "bb");
    std::size_t started = 0;
    for (int step = 0; step < 30; ++step) {
        backend->advance(2min);
        started += worker.claim(50).size();
    }
    EXPECT_EQ(started, 60U);
}

TEST_P(TenantConformance, ARateThatIsRaisedOwesNothingToTheOldOne) {
    check(tenants.set("a", {.rate = QueueRate{.max = 1, .window = 24h}}));
    add_for("a", 100);
    EXPECT_EQ(worker.claim(50).size(), 1U);
    check(tenants.set("a", {.rate = QueueRate{.max = 60, .window = 1h}}));
    EXPECT_EQ(worker.exchange({.slots = 50}).next_due, 1min);
    backend->advance(1min);
    EXPECT_EQ(worker.claim(50).size(), 1U);
}

TEST_P(TenantConformance, AQuotaRefusesOnlyNewJobsOfItsOwnTenant) {
    check(tenants.set("a", {.max_backlog = 3}));
    add({.id = "known", .tenant = "a", .delay = 1h});
    add_to(client.queue("other"), "a", 1);
    const std::vector<JobSpec> bulk{
        {.opts = {.tenant = "b"}}, {.opts = {.tenant = "a"}}, {.opts = {.tenant = "a"}}};
    EXPECT_TRUE(fails_with(queue.add_bulk(bulk), ErrorCode::rate_limited, "first 0 of 3 jobs: tenant 'a'"));
    EXPECT_TRUE(fails_with(queue.add_bulk(bulk), ErrorCode::rate_limited, "or with fewer than 3 jobs"));
    EXPECT_EQ(queue.status()->total(), 1U);

    // Single adds that share a commit are refused one by one.
    std::vector<NewJob> singles;
    for (const char* tenant : {"a", "a", "b"}) {
        singles.push_back(make_job("q", {.opts = {.tenant = tenant}}));
        singles.back().single = true;
    }
    EXPECT_THAT(store.add(singles, {}).value(), ElementsAre(::testing::Ne(""), "", ::testing::Ne("")));
    const Error refusal = queue.add({.opts = {.tenant = "a"}}).error();
    EXPECT_EQ(std::pair(refusal.kind, refusal.retry_after), std::pair(ErrorKind::refused, Duration{1s}));
    EXPECT_EQ(add({.id = "known", .tenant = "a"}), "known");

    const Claim claim = worker.claim_one();
    ASSERT_EQ(job(claim.lease.id).tenant, "a");
    add({.tenant = "a"});
    // A handler's commit is never refused.
    EXPECT_EQ(
        worker.write(claim, Continue{}, Changes{.follow_ups = {make_job("q", {.opts = {.tenant = "a"}})}}),
        WriteStatus::applied);
    hold_up(claim, Holdup::Cause::cooldown, 5min);
    EXPECT_EQ(queue.add({.opts = {.tenant = "a"}}).error().retry_after, 5min);
    EXPECT_EQ(queue.add_bulk(bulk).error().retry_after, 5min);
}

TEST_P(TenantConformance, TurnsAndKeptBackJobsAreTheirTenants) {
    std::ignore =
        queue.set_schedule("s", {.every = 1h, .start = backend->now() + 1h}, {.opts = {.tenant = "a"}})
            .value();
    const JobOptions last_wins{.tenant = "a",
                               .deduplication = Deduplication{.id = "d", .keep_last_if_active = true}};
    add(last_wins);
    const Claim holder = worker.claim_one();
    add(last_wins);
    settle(worker, holder, Complete{.result = "1", .keep = {.count = 0}});
    EXPECT_EQ(status("a").backlog, 2U);
    EXPECT_THAT(queue.list({.state = JobState::completed, .tenant = "a"}).value(), IsEmpty());
    EXPECT_EQ(store.totals("q").value(), QueueTotals{.completed = 1});

    check(tenants.pause("a"));
    backend->advance(1h);
    EXPECT_THAT(worker.claim(5), IsEmpty());
    check(queue.remove_schedule("s"));
    check(tenants.resume("a"));
    EXPECT_EQ(worker.claim(5).size(), 1U);
    EXPECT_EQ(status("a").backlog, 0U);
}

TEST_P(TenantConformance, TenantsAndTheirJobsAreListedInPages) {
    std::vector<JobSpec> jobs;
    jobs.reserve(900);
    for (int number = 0; number < 900; ++number) {
        jobs.push_back(
            {.opts = {.tenant = number % 2 == 0 ? "a: \"ü\"" : "t" + std::to_string(1000 + number)}});
    }
    const Ids added = queue.add_bulk(jobs).value();
    const auto page = tenants.list({.limit = 300}).value();
    ASSERT_EQ(page.size(), 300U);
    EXPECT_EQ(std::pair(page[0].name, page[0].backlog), std::pair(jobs[0].opts.tenant, 450UL));
    EXPECT_EQ(tenants.list({.after = page.back().name, .limit = 1000})->size(), 151U);
    EXPECT_THAT(Tenants(backend->open({.prefix = "elsewhere"})).list().value(), IsEmpty());

    for (const bool reverse : {false, true}) {
        Ids listed;
        check(queue.for_each({.limit = 7, .reverse = reverse, .brief = true, .tenant = page[0].name},
                             [&](const JobRecord& record) {
                                 listed.push_back(record.id);
                                 return record.tenant == page[0].name;
                             }));
        ASSERT_EQ(listed.size(), 450U);
        EXPECT_EQ(listed.front(), reverse ? added[898] : added[0]);
    }
    EXPECT_THAT(queue.list({.tenant = "nobody"}).value(), IsEmpty());
}

TEST_P(TenantConformance, AnIdleTenantIsForgottenUnlessItHasSettings) {
    check(tenants.set("kept", {.weight = 2}));
    add_for("idle", 1);
    settle(worker, worker.claim_one(), Complete{.result = "1", .keep = {.count = 0}});
    backend->advance(2h);
    add_for("new", 1);
    worker.reclaim();
    EXPECT_THAT(tenants.list().value(), ElementsAre(::testing::Field(&TenantStatus::name, "kept"),
                                                    ::testing::Field(&TenantStatus::name, "new")));
}

TEST_P(TenantConformance, SettingsAreCheckedBeforeAnyIsStored) {
    EXPECT_TRUE(fails_with(tenants.apply({.tiers = {{"gold", {}}}, .tenants = {{"a", {.tier = "glod"}}}}),
                           ErrorCode::not_found, "tenant 'a': there is no tier 'glod'"));
    EXPECT_TRUE(
        is_invalid(tenants.set_tier("gold", {.weight = 0}), "tier 'gold': the weight must be from 1"));
    EXPECT_TRUE(is_invalid(tenants.pin("a", 0), "the pinned limit"));
    EXPECT_TRUE(is_invalid(tenants.pause(""), "the tenant cannot be empty"));
    EXPECT_EQ(tenants.tiers()->size(), 1U);

    const Tier gold{2, 3, {4, 5s}, 1, 7, 1, 9, {Adaptation::Of::concurrency, 2, 0.7, 11s, 12, 13s, true}};
    const TenantSettings own{"gold", 5, 6, QueueRate{7, 1min}, 0};
    check(tenants.apply({.tiers = {{"gold", gold}}, .tenants = {{"a", own}}}));
    EXPECT_EQ(tenants.tiers()->at("gold"), gold);
    EXPECT_EQ(status("a").settings, own);
    EXPECT_TRUE(fails_with(tenants.remove_tier("gold"), ErrorCode::conflict, "such as 'a'"));
    check(tenants.set("a", {}));
    check(tenants.remove_tier("gold"));
    EXPECT_EQ(tenants.tiers()->size(), 1U);
}

}  // namespace
}  // namespace holdfast::testing
