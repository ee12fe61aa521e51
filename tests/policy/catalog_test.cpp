#include <holdfast/policy/catalog.hpp>

#include "policy/fixture.hpp"
#include "policy/memory_counter.hpp"

namespace holdfast::testing {
namespace {

struct Catalogs : PolicyTest {
    CatalogOptions options{.environment = environment};

    /// A catalog whose one dependency, "dep", has these settings, from line 4 on.
    Result<Catalog> parse(std::string_view settings) const {
        return Catalog::parse("resilience:\n dependencies:\n  dep:\n   " + std::string(settings), "c.yaml",
                              options);
    }
};

TEST_F(Catalogs, LoadTheExampleAndReportItsContradiction) {
    const auto catalog =
        Catalog::load(HOLDFAST_SOURCE_DIR "/tests/policy/data/catalog.yaml", options).value();
    const PipelineOptions pricing = catalog.pipeline("pricing-policy-service").value().options();
    EXPECT_EQ(pricing.timeout, 800ms);
    EXPECT_EQ(pricing.retry->max_attempts, 2);
    EXPECT_EQ(pricing.bulkhead->max_calls, 30);
    EXPECT_EQ(catalog.pipeline("fulfillment-service").value().options().breaker->open_wait, 60s);
    EXPECT_EQ(catalog.pipeline("redis-cache").value().options().fallback->name, "bypass");
    EXPECT_THAT(
        catalog.contradictions(),
        ::testing::ElementsAre(::testing::HasSubstr(
            "catalog.yaml:3: pricing-policy-service: slowCallDuration 1s is not below timeout 800ms")));
    EXPECT_TRUE(fails_with(catalog.pipeline("redis"), ErrorCode::not_found, "did you mean 'redis-cache'"));
}

TEST_F(Catalogs, NameTheFileLineAndRemedyOfAMistake) {
    const std::map<std::string_view, std::string_view> mistakes{
        {"timout: 1s", "c.yaml:4: timout: unknown key; did you mean 'timeout'?"},
        {"retry:\n    max_attempts: 2", "c.yaml:5: max_attempts: unknown key; did you mean 'maxAttempts'?"},
        {"circuitBreaker: {slowCallDurationThreshold: 1s}", "did you mean 'slowCallDuration'?"},
        {"timeout: 800", "c.yaml:4: timeout: '800' is not a duration"},
        {"timeout:", "c.yaml:4: timeout: a value is missing"},
        {"timeout: 1s\n   timeout: 2s", "c.yaml:5: timeout: given twice"},
        {"retry:\n    delay: 1s\n    maxAttempts: 0",
         "c.yaml:6: maxAttempts: the number of attempts must be from 1"},
        {"retry: {maxAttempts: -1}", "'-1' is not a whole number"},
        {"retry: 3", "c.yaml:4: retry: expected 'key: value'"},
        {"retry: {backoff: exponental}", "did you mean 'exponential'?"},
        {"circuitBreaker: {failureRateThreshold: 0.5}", "in percent, must be from 1 to 100, not 0.5"},
        {"rateLimit: {limit: nan}", "the rate limit must be from"},
        {"adaptiveLimit: {min: 9, max: 3}", "the lowest limit must be from 1 to 3"},
        {"retry: &loop {<<: *loop}", "too many entries"},
        {"retry: [", "not YAML"},
        {"timeout: 1s\n\tdeadline: 2s", "c.yaml:5: not YAML: indent with spaces"},
        {"timeout:\u00a01s\n   deadline: 2s", "no-break space"},
        {"timeout: 1s\r   deadline: 2s", "not CR alone"},
        {"timeout: 1s\n---\nmore: 1", "c.yaml:6: only one YAML document"}};
    for (const auto& [settings, message] : mistakes) {
        EXPECT_TRUE(is_invalid(parse(settings), message)) << settings;
    }
    EXPECT_TRUE(is_invalid(Catalog::parse("", "c.yaml"), "c.yaml:1: nothing is listed"));
    EXPECT_TRUE(is_invalid(Catalog::parse(std::string(5000, '['), "c.yaml"), "not YAML"));
    EXPECT_TRUE(is_invalid(Catalog::load("/dev/zero"), "at most 1MiB"));
    EXPECT_TRUE(is_invalid(Catalog::load("missing.yaml"), "missing.yaml: cannot open"));
}

TEST_F(Catalogs, ReportBudgetsThatContradictEachOther) {
    const std::map<std::string_view, std::string_view> cases{
        {"{timeout: 2s, deadline: 1s}", "never applies"},
        {"{timeout: 1s, deadline: 1s, retry: {}}", "never retried"},
        {"{timeout: 1s, deadline: 2s, bulkhead: {maxWait: 2s}}", "bulkhead's maxWait 2s"},
        {"{timeout: 1s, deadline: 2s, rateLimit: {maxWait: 3s}}", "rate limit's maxWait 3s"},
        {"{timeout: 1s, hedge: {delay: 1s}}", "no hedge starts"},
        {"{timeout: 2m, circuitBreaker: {}}", "probeTimeout"},
        {"{circuitBreaker: {maxWaitOpen: 1s}}", "maxWaitOpen"},
        {"{bulkhead: {maxConcurrentCalls: 1}, hedge: {}}", "no place for a hedge"},
        {"{bulkhead: {}, adaptiveLimit: {min: 30}}", "min 30"},
        {"{timeout: 50ms, rateLimit: {shared: {}}}", "shared limit's timeout"},
        {"{deadline: 1m, tenants: {acme: {timeout: 2m}}}", "dep, tenant acme: timeout 2m"}};
    for (const auto& [settings, message] : cases) {
        EXPECT_THAT(parse(settings).value().contradictions(),
                    ::testing::ElementsAre(::testing::HasSubstr(message)));
    }
}

TEST_F(Catalogs, GiveTenantsTheirOwnInstancesAndDropIdleOnes) {
    const auto catalog = parse(
                             "{tenants: {gold: {rateLimit: {limit: 2}}}, perTenant: yes, maxTenants: 3,"
                             " rateLimit: {limit: 1, period: 1d}}")
                             .value();
    const auto call = [&](std::string_view tenant) {
        return catalog.pipeline("dep", tenant).and_then([](const Pipeline& own) {
            return own.run({}, succeed);
        });
    };
    EXPECT_TRUE(call("a") && call("b") && call("gold") && call("gold"));
    EXPECT_FALSE(call("a") || call("gold"));
    EXPECT_TRUE(fails_with(call("c"), ErrorCode::overloaded, "3 tenants"));
    const auto in_use = catalog.pipeline("dep", "a");
    clock.advance(11min);
    EXPECT_TRUE(call("c"));
    EXPECT_TRUE(fails_with(call("a"), ErrorCode::rate_limited));
}

TEST_F(Catalogs, MergeAnchorsAndJoinWhatTheProgramSupplies) {
    const std::string_view settings =
        "{retry: &quick {delay: 5ms}, hedge: {<<: *quick}, shedding: {gauge: lag}, rateLimit: {shared: {}}}";
    EXPECT_TRUE(is_invalid(parse(settings).value().pipeline("dep"), "no gauge named 'lag'"));
    options.gauges["lag"] = [] { return 80; };
    EXPECT_TRUE(
        is_invalid(parse(settings).value().pipeline("dep"), "c.yaml:3: dep: a shared rate limit needs"));
    options.counter = std::make_shared<MemoryCounter>();
    const auto pipeline = parse(settings).value().pipeline("dep").value();
    EXPECT_EQ(pipeline.options().hedge->delay, 5ms);
    EXPECT_TRUE(pipeline.run({.priority = 0}, succeed));
    EXPECT_FALSE(pipeline.run({.priority = 1}, succeed));
}

}  // namespace
}  // namespace holdfast::testing
