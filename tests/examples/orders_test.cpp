#include <csignal>

#include "support/eventually.hpp"
#include "support/expect.hpp"
#include "support/order_service.hpp"

namespace holdfast::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* basket = R"({"lines":[{"sku":"router","quantity":2},{"sku":"sold-out","quantity":1}]})";

/// Returns the order's path.
std::string place_order(const OrderService& service) {
    EXPECT_EQ(service.ask({"POST /quotes", basket}).status, 400);
    EXPECT_EQ(service.ask({"POST /prices", "{"}).status, 400);
    EXPECT_EQ(service.ask({"POST /prices", R"({"lines":[{"sku":"x'","quantity":1}]})"}).status, 422);
    const http::Response quoted = service.ask({"POST /quotes", basket, "acme", "q"});
    EXPECT_THAT(quoted.body, HasSubstr(R"("cents":17900)"));
    const std::string quote = text_member(quoted.body, "quote");
    const std::string body = R"({"quote":")" + quote + R"("})";

    EXPECT_EQ(service.ask({"POST /orders", body, "acme", "early"}).status, 409);
    EXPECT_EQ(service.ask({"POST /quotes/" + quote + "/accept", "", "rival", "a"}).status, 404);
    EXPECT_EQ(service.ask({"POST /quotes/" + quote + "/accept", "", "acme", "a"}).status, 200);
    const http::Response created = service.ask({"POST /orders", body, "acme", "o"});
    EXPECT_EQ(created.status, 202);
    EXPECT_EQ(service.ask({"POST /orders", body, "acme", "o"}).body, created.body);
    EXPECT_EQ(service.ask({"POST /orders", body, "acme", "another"}).status, 409);
    return std::string(http::find_header(created.headers, "Location").value());
}

void expect_shedding_in_order(const OrderService& service, const std::string& order) {
    const std::vector<std::pair<int, OrderService::Ask>> ladder{{15, {"GET /sales"}},
                                                                {25, {"GET /products"}},
                                                                {35, {"POST /configurations", basket}},
                                                                {45, {"POST /prices", basket}},
                                                                {60, {"POST /quotes", basket, "acme", "q"}},
                                                                {120, {"GET " + order}}};
    EXPECT_TRUE(service.ask(ladder[0].second).ok());
    for (std::size_t rung = 0; rung + 1 < ladder.size(); ++rung) {
        SCOPED_TRACE(ladder[rung].second.route);
        service.age_outbox(std::chrono::minutes{ladder[rung].first});
        EXPECT_TRUE(eventually([&] { return service.ask(ladder[rung].second).status == 503; }));
        // The polling may have used up the tenant's rate for a moment.
        EXPECT_TRUE(eventually([&] { return service.ask(ladder[rung + 1].second).ok(); }));
    }
    EXPECT_EQ(http::find_header(service.ask({"GET /sales", "", "other"}).headers, "Retry-After"), "5");
}

TEST(OrdersExample, ShipsOnceThroughALateOutboxALostReplyAndADeadCache) {
    OrderService service;
    ASSERT_EQ(service.end("queue-relay", SIGKILL), 128 + SIGKILL);
    service.cache.kill();
    const std::string order = place_order(service);
    expect_shedding_in_order(service, order);

    service.disturb_provider("chaos", R"({"fault":"drop-reply","method":"POST","burstCount":2})");
    service.disturb_provider("chaos", R"({"statusCode":500,"method":"GET"})");
    service.start("queue-relay");
    const auto shows = [&](std::string_view text) {
        return eventually([&] { return service.ask({"GET " + order}).body.find(text) != std::string::npos; });
    };
    EXPECT_TRUE(shows("FULFILLMENT_PENDING_CONFIRMATION")) << service.last_words();
    EXPECT_TRUE(eventually([&] { return service.ledger().size() == 2; }));
    service.disturb_provider("chaos", "");
    EXPECT_TRUE(shows("PARTLY_FULFILLED")) << service.last_words();

    EXPECT_THAT(service.ledger(),
                ::testing::UnorderedElementsAre(HasSubstr("shipped"), HasSubstr("rejected")));
    EXPECT_EQ(service.metric("worker", "holdfast_effects_checks_total", R"(verdict="done")"), 1);
    EXPECT_EQ(service.number("select count(*) from audit"), 6);
    EXPECT_TRUE(
        eventually([&] { return service.number("select coalesce(sum(cents), 0) from sales") == 17900; }));
    EXPECT_TRUE(eventually(
        [&] { return service.metric("worker", "holdfast_queue_jobs", R"(queue="orders")") == 3; }));
    EXPECT_EQ(service.end("api", SIGTERM), 0);
    EXPECT_EQ(service.end("worker", SIGTERM), 0);
}

}  // namespace
}  // namespace holdfast::testing
