#include <latch>

#include <holdfast/policy/pool.hpp>

#include "policy/fixture.hpp"

namespace holdfast::testing {
namespace {

using Bulkheads = PolicyTest;

TEST_F(Bulkheads, ServeWaitersInOrderAndBoundTheLine) {
    const auto bulkhead = make<Bulkhead>(BulkheadOptions{.max_calls = 1, .max_wait = 1min, .max_waiting = 3});
    auto held = bulkhead.acquire().value();
    std::vector<std::uint32_t> order;
    {
        std::vector<std::jthread> waiters;
        for (std::uint32_t index = 0; index < 3; ++index) {
            waiters.emplace_back([&, index] {
                const auto permit = bulkhead.acquire().value();
                order.push_back(index);
            });
            ASSERT_TRUE(eventually([&] { return bulkhead.waiting() == index + 1; }));
        }
        EXPECT_TRUE(fails_with(bulkhead.acquire(), ErrorCode::overloaded, "dep: the bulkhead is full"));
        held.reset();
    }
    EXPECT_THAT(order, ::testing::ElementsAre(0, 1, 2));
    EXPECT_EQ(metric("holdfast_bulkhead_rejections_total"), 1);
}

TEST_F(Bulkheads, PassOnAPermitThatComesAsItsWaiterGivesUp) {
    const auto bulkhead = make<Bulkhead>(BulkheadOptions{.max_calls = 1, .max_wait = 1s});
    auto held = bulkhead.try_acquire();
    auto first = bulkhead.enqueue([] {}).value();
    auto second = bulkhead.enqueue([] {}).value();
    held.reset();
    EXPECT_FALSE(bulkhead.try_acquire());
    first.reset();
    EXPECT_TRUE(succeeds(bulkhead.claim(std::move(second))));
    EXPECT_EQ(bulkhead.in_use(), 0);
}

TEST_F(Bulkheads, LeakNoPermitWhenWaitersTimeOut) {
    const auto bulkhead = make<Bulkhead>(BulkheadOptions{.max_calls = 2, .max_wait = 1ms});
    std::atomic<int> inside = 0;
    on_threads(20, [&](int) {
        for (int count = 0; count < 50; ++count) {
            if (const auto permit = bulkhead.acquire()) {
                EXPECT_LE(++inside, 2);
                sleep_unless_stopped(1ms, {});
                --inside;
            }
        }
    });
    EXPECT_GT(metric("holdfast_bulkhead_rejections_total"), 0);
    const std::array permits{bulkhead.try_acquire(), bulkhead.try_acquire(), bulkhead.try_acquire()};
    EXPECT_TRUE(permits[0] && permits[1] && !permits[2]);
}

TEST_F(Bulkheads, NeverRefuseWhileThereIsRoom) {
    const auto bulkhead = make<Bulkhead>(BulkheadOptions{.max_calls = 4});
    on_threads(4, [&](int) {
        for (int count = 0; count < 5000; ++count) {
            ASSERT_TRUE(bulkhead.try_acquire());
        }
    });
}

TEST_F(Bulkheads, EndAWaitOnAStop) {
    const auto bulkhead = make<Bulkhead>(BulkheadOptions{.max_calls = 1, .max_wait = 1h});
    const auto held = bulkhead.try_acquire();
    const std::jthread waiter(
        [&](const std::stop_token& stop) { EXPECT_EQ(kind_of(bulkhead.acquire({}, stop)), "cancelled"); });
    ASSERT_TRUE(eventually([&] { return metric("holdfast_bulkhead_waiting") == 1; }));
}

TEST_F(Bulkheads, WithThreadsBoundTheirQueueAndFinishIt) {
    std::latch go(1);
    std::vector<std::future<int>> futures;
    {
        const auto pool = make<PoolBulkhead>(PoolOptions{.threads = 2, .max_queued = 1});
        for (int index = 0; index < 3; ++index) {
            futures.push_back(pool.submit([&go, index] {
                                      go.wait();
                                      return index > 0 ? index : throw std::runtime_error("no");
                                  })
                                  .value());
        }
        EXPECT_EQ(pool.queued(), 1);
        EXPECT_TRUE(fails_with(pool.submit([] { return 0; }), ErrorCode::overloaded));
        go.count_down();
    }
    EXPECT_THROW(futures[0].get(), std::runtime_error);
    EXPECT_EQ(futures[1].get() + futures[2].get(), 3);
}

}  // namespace
}  // namespace holdfast::testing
