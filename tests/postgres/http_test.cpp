#include <holdfast/postgres/http.hpp>

#include "postgres/fixture.hpp"

namespace holdfast::testing {
namespace {

class KeyHeader : public PostgresTest {
protected:
    void serve(http::Handler handler) {
        web = http::Server::start({}, http::buffered(std::move(handler))).value();
    }

    http::Response post(const http::Headers& headers, std::string_view body = "a",
                        const std::string& path = "/") {
        return client.send({.method = "POST", .url = web->url() + path, .headers = headers, .body = body})
            .value();
    }
    static http::Headers keyed(const std::string& value) { return {{"Idempotency-Key", value}}; }

    postgres::TransactionHandler create = [this](const http::Incoming& request,
                                                 Transaction& tx) -> Result<http::Response> {
        ++runs;
        HOLDFAST_TRY(tx.defer("insert into things values ($1)", {request.body}));
        return http::Response{
            .status = 202, .headers = {{"Location", "/things/1"}}, .body = std::to_string(runs)};
    };
    std::atomic<int> runs = 0;
    http::Client client = http::Client::create({.proxy = ""}).value();
    std::optional<http::Server> web;
};

TEST_F(KeyHeader, IsCheckedAsTheDraftSays) {
    serve(postgres::idempotent(pool, create));
    const http::Response missing = post({});
    EXPECT_EQ(missing.status, 400);
    EXPECT_EQ(http::find_header(missing.headers, "Content-Type"), "application/problem+json");
    for (const std::string& bad : Texts{R"("")", R"("open)", R"("a"b)", R"("a\n")", R"("a\)", "a b",
                                        R"("a", "b")", "\"é\"", std::string(256, 'k')}) {
        EXPECT_THAT(post(keyed(bad)).body, HasSubstr("IDEMPOTENCY_KEY_INVALID")) << bad;
    }
    EXPECT_EQ(post({{"Idempotency-Key", "a"}, {"idempotency-key", "b"}}).status, 400);

    EXPECT_EQ(http::find_header(post(keyed(R"("k")")).headers, "Idempotent-Replayed"), std::nullopt);
    const http::Response again = post(keyed("k"));
    EXPECT_EQ(again.status, 202);
    EXPECT_EQ(again.body, "1");
    EXPECT_EQ(http::find_header(again.headers, "Location"), "/things/1");
    EXPECT_EQ(http::find_header(again.headers, "Idempotent-Replayed"), "true");
    EXPECT_EQ(post(keyed("k"), "b").status, 422);
    EXPECT_EQ(post(keyed("k"), "a", "/other").status, 422);
    EXPECT_EQ(post(keyed(R"("say \"hi\"";v=1)"), "c").status, 202);
    EXPECT_EQ(postgres::key_state(pool, "", R"(say "hi")").value(), postgres::KeyState::completed);
    EXPECT_EQ(runs, 2);
}

TEST_F(KeyHeader, ReplaysAnErrorByteForByteAndKeepsTenantsApart) {
    const auto tenant = [](const http::Incoming& request) -> Result<std::string> {
        return request.query("tenant") ? Result<std::string>(*request.query("tenant"))
                                       : fail(Error::not_found("who?"));
    };
    serve(postgres::idempotent(pool, create, {.tenant = tenant}));
    EXPECT_EQ(post(keyed("k")).status, 404);
    EXPECT_EQ(post(keyed("k"), "a", "/?tenant=one").status, 202);
    const http::Response clash = post(keyed("k"), "a", "/?tenant=two");
    EXPECT_EQ(clash.status, 409);
    EXPECT_THAT(clash.body, HasSubstr("correlationId"));
    execute("delete from things");
    EXPECT_EQ(post(keyed("k"), "a", "/?tenant=two").body, clash.body);
    EXPECT_EQ(runs, 2);
}

TEST_F(KeyHeader, RunsTheCommandOnceFor64Requests) {
    std::atomic<int> turned_away = 0;
    const auto slow = [&](const http::Incoming&) -> Result<http::Response> {
        ++runs;
        EXPECT_TRUE(eventually([&] { return turned_away == 63; }));
        return http::Response{.body = "done"};
    };
    const auto slow_within = [&](const http::Incoming& request, Transaction&) { return slow(request); };
    for (const bool is_leased : {false, true}) {
        serve(is_leased ? postgres::idempotent_leased(pool, slow) : postgres::idempotent(pool, slow_within));
        const http::Headers headers = keyed(is_leased ? "leased" : "within");
        runs = turned_away = 0;
        together(64, [&](int) {
            const http::Response response = post(headers);
            turned_away +=
                response.status == 409 && http::find_header(response.headers, "Retry-After") ? 1 : 0;
        });
        EXPECT_EQ(post(headers).body, "done");
        EXPECT_EQ(runs, 1);
    }
}

TEST_F(KeyHeader, SaysWhenTheOutcomeIsUnknown) {
    const auto throwing = [&](const http::Incoming&) -> Result<http::Response> {
        ++runs;
        throw std::runtime_error("midway");
    };
    serve(postgres::idempotent_leased(pool, throwing));
    EXPECT_THAT(post(keyed("k")).body, HasSubstr("OUTCOME_UNKNOWN"));
    EXPECT_THAT(post(keyed("k")).body, HasSubstr("OUTCOME_UNKNOWN"));
    serve(postgres::idempotent_leased(pool, throwing, {}, [](const http::Incoming&) {
        return postgres::LeaseOptions{
            .reconcile = [](const Deadline&) { return http::Response{.status = 201}; }};
    }));
    EXPECT_EQ(post(keyed("k")).status, 201);
    EXPECT_EQ(runs, 1);
}

}  // namespace
}  // namespace holdfast::testing
