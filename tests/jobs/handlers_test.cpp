#include <holdfast/json.hpp>

#include "jobs/engine_test.hpp"

namespace holdfast::testing {
namespace {

struct Order {
    int quantity = 0;
    NLOHMANN_DEFINE_TYPE_INTRUSIVE(Order, quantity)  // NOLINT(readability-identifier-naming)
};

TEST_P(Engine, RoutesToTypedHandlersAndFailsTheRestOnce) {
    const JobOptions patient{.attempts = 5};
    ASSERT_TRUE(queue.add({.name = "double", .data = encode_json(Order{21}).value()}));
    ASSERT_TRUE(queue.add({.name = "double", .data = R"({"quantity":"many"})", .opts = patient}));
    ASSERT_TRUE(queue.add({.name = "triple", .opts = patient}));
    drain(Router().on("double", typed<Order>([](Job& /*claimed*/, const Order& order) {
                          return encode_json(Order{2 * order.quantity});
                      })));

    EXPECT_EQ(decode_json<Order>(*job("1").result)->quantity, 42);
    EXPECT_THAT(*job("2").error, HasSubstr("cannot decode the payload"));
    EXPECT_THAT(*job("3").error, HasSubstr("no handler for jobs named 'triple'"));
    EXPECT_EQ(job("2").attempts_made + job("3").attempts_made, 2U);
}

TEST_P(Engine, GivesABatchHandlerWhatIsReadyAndSettlesEachJobByItself) {
    add_many(10);
    const auto handler = Handler::batch(4, [](std::span<Job* const> jobs) {
        EXPECT_LE(jobs.size(), 4U);
        std::vector<JobResult> results;
        for (const Job* claimed : jobs) {
            results.push_back(claimed->id() == "2" ? fail(Error::permanent("two"))
                                                   : JobResult(std::to_string(jobs.size())));
        }
        return results;
    });
    EXPECT_TRUE(is_invalid(Worker(queue, handler).run_until_empty(), "batch size"));
    EXPECT_EQ(drain(handler, {.concurrency = 10}).completed, 9U);
    EXPECT_EQ(job("2").error, "two");
    EXPECT_EQ(std::tuple(job("3").result, job("5").result, job("10").result), std::tuple("4", "4", "2"));

    add_many(2);
    drain(Handler::batch(2, [](std::span<Job* const> /*jobs*/) { return std::vector<JobResult>(1); }),
          {.concurrency = 2});
    EXPECT_THAT(*job("12").error, HasSubstr("1 results for 2 jobs"));
}

TEST_P(Engine, NestsInterceptorsAroundTheHandler) {
    add_many(2);
    std::string trace;
    const Interceptor outer = [&](Job& /*claimed*/) -> Result<AfterHandler> {
        trace += "(";
        return [&](JobResult& result) { trace += result ? ")" : "!)"; };
    };
    const Interceptor inner = [&](Job& claimed) -> Result<AfterHandler> {
        if (claimed.id() == "2") {
            return fail(Error::rejected("not you"));
        }
        return [](JobResult& result) { result = "[" + result.value() + "]"; };
    };
    drain([&](Job& claimed) { return trace += "h", succeed(claimed); }, {.interceptors = {outer, inner}});
    EXPECT_EQ(trace, "(h)(!)");
    EXPECT_EQ(job("1").result, "[1]");
    EXPECT_EQ(job("2").error, "not you");
}

}  // namespace
}  // namespace holdfast::testing
