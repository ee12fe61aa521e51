#include <algorithm>
#include <set>

#include <holdfast/http/webhook.hpp>

#include "http/fixture.hpp"

namespace holdfast::testing {
namespace {

TEST(Webhooks, KeyAJobByItsWholeIdentity) {
    const std::set keys{idempotency_key({"s", "q", "1"}), idempotency_key({"t", "q", "1"}),
                        idempotency_key({"s", "r", "1"}), idempotency_key({"s", "q1", ""}),
                        idempotency_key({"s", "q", "1", WallTime{1s}})};
    EXPECT_EQ(keys.size(), 5);
    EXPECT_EQ(idempotency_key({.store_id = "s", .attempt = 1}),
              idempotency_key({.store_id = "s", .attempt = 2}));
    EXPECT_THAT(*keys.begin(), ::testing::MatchesRegex("\"[0-9a-f]{32}\""));
}

TEST(Webhooks, PostAJobAndClassifyTheReply) {
    const Server server = serve([](const Incoming& request) {
        EXPECT_EQ(find_header(request.headers, "Idempotency-Key"), idempotency_key({"s", "q", "é\r\n"}));
        EXPECT_EQ(find_header(request.headers, "Holdfast-Job-Id"), "%C3%A9%0D%0A");
        return Response{std::stoi(request.body), {{"Retry-After", "7"}}, "done"};
    });
    const Webhook hook = Webhook::create(server.url(), {}, {.proxy = ""}).value();
    const auto post = [&](std::string_view status) {
        return hook.deliver({.store_id = "s", .queue = "q", .job_id = "é\r\n", .payload = status});
    };
    EXPECT_EQ(post("201").value(), "done");
    EXPECT_EQ(post("429").error().retry_after, 7s);
    for (const auto& [status, kind] : std::map<std::string_view, std::string_view>{{"503", "throttled"},
                                                                                   {"500", "transient"},
                                                                                   {"409", "transient"},
                                                                                   {"400", "permanent"},
                                                                                   {"302", "permanent"}}) {
        EXPECT_EQ(kind_of(post(status)), kind) << status;
    }
    EXPECT_TRUE(is_invalid(hook.deliver({}), "store's id"));
    EXPECT_TRUE(is_invalid(Webhook::create("localhost:8080/jobs"), "not a URL"));
}

TEST(Webhooks, NeverSendOneOfTheirOwnHeadersTwice) {
    const Server server = serve([](const Incoming& request) {
        EXPECT_EQ(std::ranges::count(request.headers, "Content-Type", &Header::name), 1);
        return Response{.body = std::string(find_header(request.headers, "Content-Type").value())};
    });
    const auto hook = Webhook::create(server.url(), {{"Content-Type", "application/x+json"}}, {.proxy = ""});
    EXPECT_EQ(hook.value().deliver({.store_id = "s"}).value(), "application/x+json");
    EXPECT_TRUE(is_invalid(Webhook::create(server.url(), {{"idempotency-key", "k"}}), "set for each job"));
}

}  // namespace
}  // namespace holdfast::testing
