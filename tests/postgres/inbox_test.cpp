#include <holdfast/postgres/inbox.hpp>

#include "postgres/fixture.hpp"
#include "postgres/own_connection.hpp"

namespace holdfast::testing {
namespace {

class Inbox : public PostgresTest {
protected:
    Result<bool> receive(const postgres::Receipt& receipt) {
        return postgres::receive_once(
            pool, receipt, [&](Transaction& tx) { return add_thing(tx, std::to_string(++effects)); });
    }

    std::atomic<int> effects = 0;
};

TEST_F(Inbox, GivesAMessageOneEffectForEachConsumerAndTenant) {
    std::atomic<int> fresh = 0;
    together(64, [&](int) { fresh += receive({"billing", "m1"}).value() ? 1 : 0; });
    EXPECT_EQ(fresh, 1);
    EXPECT_EQ(effects, 1);
    EXPECT_TRUE(receive({"mail", "m1"}).value());
    EXPECT_TRUE(receive({"billing", "m1", "acme"}).value());
    EXPECT_EQ(things(), 3);
    EXPECT_TRUE(is_invalid(receive({"billing", ""}), "cannot be empty"));
    EXPECT_TRUE(is_invalid(receive({"billing", std::string(256, 'x')}), "255"));
}

TEST_F(Inbox, DoesNotCountAFailure) {
    EXPECT_FALSE(
        postgres::receive_once(pool, {"c", "m"}, [](auto&) { return fail(Error::permanent("no")); }));
    EXPECT_TRUE(receive({"c", "m"}).value());
}

TEST_F(Inbox, WaitsToSeeHowAnotherTransactionEnds) {
    const OwnConnection own(server().url());
    for (const std::string end : {"rollback", "commit"}) {
        Transaction tx = own.begin();
        EXPECT_TRUE(postgres::receive(tx, {"c", end}).value());
        const std::jthread rival([&] { EXPECT_EQ(receive({"c", end}).value(), end == "rollback"); });
        EXPECT_TRUE(someone_waits_for_a_lock());
        own.run(end);
    }
}

}  // namespace
}  // namespace holdfast::testing
