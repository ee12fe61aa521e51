#include "objects/credentials/renewer.hpp"

#include <atomic>
#include <latch>
#include <thread>

#include "credentials/fixture.hpp"

namespace holdfast::testing {
namespace {

class Renewal : public ::testing::Test {
protected:
    void SetUp() override { check(renewer.start()); }

    std::string token() { return renewer.current().value()->token; }
    bool refuse(const std::string& token) {
        return renewer.discard([&](const Credential& held) { return held.token == token; });
    }

    ManualClock clock;
    std::atomic<int> fetches = 0;
    std::function<Result<Credential>()> answer = [this] {
        return Credential{.token = std::to_string(fetches), .expiry = clock.wall() + 1h};
    };
    Renewer renewer{{"the mock",
                     [this] {
                         ++fetches;
                         return answer();
                     }},
                    clock};
};

TEST_F(Renewal, ComesFiveMinutesBeforeExpiry) {
    clock.advance(54min);
    EXPECT_EQ(token(), "1");
    clock.advance(1min);
    EXPECT_EQ(token(), "2");
    EXPECT_EQ(token(), "2");
}

TEST_F(Renewal, OthersGoOnWithTheOldCredentialMeanwhile) {
    std::latch asked(1);
    std::latch released(1);
    answer = [&] {
        asked.count_down();
        released.wait();
        return Credential{.token = "new"};
    };
    clock.advance(56min);
    const std::jthread renewing([&] { EXPECT_EQ(token(), "new"); });
    asked.wait();
    EXPECT_EQ(token(), "1");
    released.count_down();
}

TEST_F(Renewal, ManyRefusalsOfOneCredentialCauseOneRenewal) {
    std::vector<std::jthread> callers(16);
    for (std::jthread& caller : callers) {
        caller = std::jthread([&] {
            EXPECT_TRUE(refuse("1"));
            EXPECT_EQ(token(), "2");
        });
    }
    callers.clear();
    EXPECT_EQ(fetches, 2);
}

TEST_F(Renewal, AnOutageMattersOnlyOnceTheCredentialHasExpired) {
    const auto healthy = std::exchange(answer, [] { return fail(Error::permanent("HTTP 403")); });
    clock.advance(56min);
    EXPECT_EQ(token(), "1");
    EXPECT_EQ(token(), "1");
    EXPECT_EQ(fetches, 2);

    clock.advance(5min);
    const auto none = renewer.current();
    ASSERT_TRUE(fails_with(none, ErrorCode::other, "cannot get credentials from the mock: HTTP 403"));
    EXPECT_EQ(none.error().kind, ErrorKind::refused);
    EXPECT_EQ(none.error().retry_after, 2s);

    answer = healthy;
    clock.advance(2s);
    EXPECT_EQ(token(), "4");
}

TEST_F(Renewal, ARefusedCredentialWithNoSuccessorIsLeftForTheServerToExplain) {
    answer = [] { return Credential{.token = "mistyped"}; };
    for (const char* refused : {"1", "mistyped"}) {
        EXPECT_TRUE(refuse(refused));
        EXPECT_EQ(token(), "mistyped");
    }
    for (int refusal = 0; refusal < 50; ++refusal) {
        EXPECT_FALSE(refuse("mistyped"));
        EXPECT_EQ(token(), "mistyped");
    }
    EXPECT_EQ(fetches, 3);

    answer = [] { return Credential{.token = "mended"}; };
    clock.advance(1s);
    EXPECT_EQ(token(), "mended");
}

TEST_F(Renewal, AClockThatIsHoursAheadDoesNotStopWork) {
    answer = [this] { return Credential{.token = "new", .expiry = clock.wall() - 2h}; };
    clock.step(3h);
    EXPECT_EQ(token(), "new");
    EXPECT_EQ(token(), "new");
    EXPECT_EQ(fetches, 2);
}

}  // namespace
}  // namespace holdfast::testing
