#include <holdfast/core/trace.hpp>

#include "support/expect.hpp"

namespace holdfast::testing {
namespace {

TEST(Trace, KeepsOnlyAValidParentAndItsState) {
    const std::string ids = "-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    for (const std::string& good : {"00" + ids, "01" + ids + "-later"}) {
        EXPECT_EQ(Trace::received(good, "a=1", "c"), (Trace{good, "a=1", "c"}));
    }
    for (const std::string& bad :
         {std::string(), "ff" + ids, "00" + ids + "-more", "0" + ids, "01" + ids + "-\r\nX: 1",
          "00-" + std::string(32, '0') + "-b7ad6b7169203331-01",
          std::string("00-0AF7651916CD43DD8448EB211C80319C-b7ad6b7169203331-01")}) {
        EXPECT_EQ(Trace::received(bad, "a=1", "c"), Trace{.correlation_id = "c"}) << bad;
    }
    EXPECT_TRUE(is_invalid(Trace{.correlation_id = std::string(201, 'c')}.validate(), "at most 200"));
}

TEST(Trace, ScopesNest) {
    const Trace outer{.correlation_id = "outer"};
    const Trace inner{.correlation_id = "inner"};
    EXPECT_TRUE(current_trace().empty());
    const TraceScope scope(outer);
    {
        const TraceScope within(inner);
        EXPECT_EQ(current_trace(), inner);
    }
    EXPECT_EQ(current_trace(), outer);
}

}  // namespace
}  // namespace holdfast::testing
