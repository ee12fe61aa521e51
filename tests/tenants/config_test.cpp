#include <holdfast/jobs/tenants.hpp>
#include <holdfast/policy/catalog.hpp>

#include "support/expect.hpp"

namespace holdfast::testing {
namespace {

using namespace std::chrono_literals;

TEST(TenantConfigFile, IsReadBesideThePolicies) {
    const std::string yaml =
        "\xef\xbb\xbf"
        "tenants:\r\n"
        "  acme: {tier: gold, weight: 2, concurrency: 0, rate: 5/s, maxBacklog: 9}\r\n"
        "  plain:\r\n"
        "\r\n"
        "tiers:\r\n"
        "  gold:\r\n"
        "    {weight: 4, concurrency: 20, rate: 600/1m, burst: 3, maxBacklog: 50, headroom: 2, "
        "urgentPriority: 1,\r\n"
        "     adaptive: {of: concurrency, floor: 2, decrease: 0.7, hold: 1m, increase: 5, window: 2s, "
        "remember: yes}}\r\n";
    const TenantConfig config = TenantConfig::parse(yaml, "c.yaml").value();
    EXPECT_EQ(
        config.tiers.at("gold"),
        (Tier{4, 20, {600, 1min}, 3, 50, 2, 1, {Adaptation::Of::concurrency, 2, 0.7, 1min, 5, 2s, true}}));
    EXPECT_EQ(config.tenants.at("acme"), (TenantSettings{"gold", 2, 0, QueueRate{5, 1s}, 9}));
    EXPECT_EQ(config.tenants.at("plain"), TenantSettings{});

    EXPECT_TRUE(fails_with(policy::Catalog::parse(yaml, "c.yaml")->pipeline("api"), ErrorCode::not_found));
    const std::string both = yaml + "resilience: {dependencies: {api: {timeout: 1s}}}";
    EXPECT_TRUE(succeeds(policy::Catalog::parse(both, "c.yaml")->pipeline("api")));
    EXPECT_EQ(TenantConfig::parse(both, "c.yaml")->tiers, config.tiers);
}

TEST(TenantConfigFile, AMistakeIsNamedWithItsLine) {
    for (const auto& [yaml, message] : std::initializer_list<std::pair<const char*, const char*>>{
             {"tier: {}", "c:1: tier: unknown key; did you mean 'tiers'?"},
             {"tiers:\n  a:\n    wieght: 2", "c:3: wieght: unknown key; did you mean 'weight'?"},
             {"tiers:\n  a:\n    weight: 0", "c:3: weight: the weight must be from 1 to 1000"},
             {"tiers:\n  a:\n    rate: 100", "c:3: rate: write a rate like 100/1m"},
             {"tiers:\n  a:\n    rate: 1/0", "c:3: rate: the rate's window must be"},
             {"tiers:\n  a:\n    concurrency: 2\n    headroom: 2",
              "c:4: headroom: the headroom must be from 0 to 1"},
             {"tiers: {a: {adaptive: {decrease: 1}}}", "c:1: decrease: the decrease factor"},
             {"tiers: {gold: {}}\ntenants:\n  a: {tier: glod}",
              "c:3: tier: 'glod' is not one of gold, default"},
             {"tenants:\n  a: {weight: 5000}", "c:2: weight: the weight must be"},
             {"tenants:\n  a:\n  a:", "c:3: a: given twice"}}) {
        EXPECT_TRUE(is_invalid(TenantConfig::parse(yaml, "c"), message));
    }
}

}  // namespace
}  // namespace holdfast::testing
