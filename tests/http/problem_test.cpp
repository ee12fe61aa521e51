#include "http/fixture.hpp"

namespace holdfast::testing {
namespace {

TEST(RetryAfter, ReadsSecondsAndDates) {
    const WallTime now{784'111'770s};
    const auto read = [&](std::string value) {
        return retry_after({{"retry-after", std::move(value)}}, now);
    };
    EXPECT_EQ(read("120"), 120s);
    EXPECT_EQ(read("99999999999999999999"), max_duration);
    for (const char* date :
         {"Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 GMT", "Sun Nov  6 08:49:37 1994"}) {
        EXPECT_EQ(read(date), 7s);
    }
    EXPECT_EQ(read("Sat, 05 Nov 1994 08:49:37 GMT"), 0s);
    EXPECT_FALSE(read("-5") || read("soon") || read(""));
    EXPECT_EQ(retry_after({{"Retry-After", "Mon, 07 Nov 1994 00:01:00 GMT"},
                           {"Date", "Mon, 07 Nov 1994 00:00:00 GMT"}},
                          now),
              1min);
}

TEST(Problems, DescribeARefusal) {
    const Response reply =
        problem_response({ErrorKind::refused, "slow \"down\"\xff", ErrorCode::rate_limited, 9001ms}, "c-1");
    EXPECT_EQ(reply.headers, (Headers{{"Content-Type", "application/problem+json"}, {"Retry-After", "10"}}));
    EXPECT_EQ(reply.body,
              R"({"type":"about:blank","title":"Too Many Requests","status":429,"code":"RATE_LIMITED",)"
              R"("detail":"slow \"down\"","correlationId":"c-1","retryAfterSeconds":10})");
    EXPECT_EQ(find_header(problem_response(Error::refused("full")).headers, "Retry-After"), "1");
    EXPECT_THAT(problem_response(Error::permanent("password")).body,
                ::testing::Not(::testing::HasSubstr("password")));
}

TEST(Problems, CarryTheirMeaningToTheCaller) {
    const std::vector<std::tuple<Error, int, std::string_view>> cases{
        {Error::refused(""), 503, "throttled"},
        {Error::transient(""), 503, "throttled"},
        {Error::conflict(""), 409, "permanent"},
        {Error::rejected(""), 422, "rejected"},
        {Error::invalid_input(""), 400, "permanent"},
        {Error::not_found(""), 404, "permanent"},
        {Error::unknown_outcome(""), 500, "unknown_outcome"}};
    for (const auto& [error, status, kind] : cases) {
        const Response reply = problem_response(error);
        EXPECT_EQ(reply.status, status);
        EXPECT_EQ(kind_of(expect_success(reply)), kind);
        EXPECT_EQ(expect_success(reply).error().code, error.code);
    }
}

using HttpLayers = PolicyTest;

TEST_F(HttpLayers, RetryInOnePlace) {
    const Client client = direct_client();
    const auto layer = [&](const std::string& url) {
        return [&client, url, pipeline = make({.retry = RetryOptions{}})](const Incoming& request) {
            return pipeline.run({.correlation_id = request.correlation_id}, [&](const Attempt& attempt) {
                return client.send(within(attempt, {.url = url})).and_then(expect_success);
            });
        };
    };
    std::atomic<int> load = 0;
    const Server sick = serve([&](const Incoming& request) -> Result<Response> {
        ++load;
        EXPECT_EQ(request.correlation_id, "c 1%");
        return fail(Error::transient("down"));
    });
    const Server service = serve(layer(sick.url()));
    const Server gateway = serve(layer(service.url()));
    EXPECT_EQ(kind_of(layer(gateway.url())({.correlation_id = "c 1%"})), "throttled");
    EXPECT_EQ(load, 3);
}

}  // namespace
}  // namespace holdfast::testing
