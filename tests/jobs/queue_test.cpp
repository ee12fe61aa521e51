#include "jobs/engine_test.hpp"
#include "jobs/options_json.hpp"

namespace holdfast::testing {

HOLDFAST_ON_EVERY_BACKEND(Engine);

namespace {

TEST_P(Engine, RefusesWhatIsPastALimitAndNamesIt) {
    const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
    const auto text_of = [](std::size_t bytes) { return '"' + std::string(bytes - 2, 'x') + '"'; };
    const std::vector<std::pair<JobSpec, std::string>> refused{
        {{.data = ""}, "not valid JSON"},
        {{.data = "{} {}"}, "not valid JSON"},
        {{.data = "{'a':1}"}, "not valid JSON"},
        {{.data = "\"\xff\""}, "not UTF-8"},
        {{.data = nested(257)}, "limit of 256"},
        {{.data = text_of(limits::payload_bytes + 1)}, "limit of 16MiB"},
        {{.name = ""}, "cannot be empty"},
        {{.name = std::string(1025, 'n')}, "limit of 1KiB"},
        {{.opts = {.id = "12"}}, "cannot be an integer"},
        {{.opts = {.id = "-5"}}, "cannot be an integer"},
        {{.opts = {.id = "a:b"}}, "exactly two"},
        {{.opts = {.id = "active"}}, "reserved"},
        {{.opts = {.id = "de:a:b"}}, "reserved"},
        {{.opts = {.id = std::string("a\0b", 3)}}, "no NUL"},
        {{.opts = {.delay = -1ms}}, "the delay must be"},
        {{.opts = {.priority = limits::priority + 1}}, "limit of 2097151"},
        {{.opts = {.attempts = 0}}, "at least 1"},
        {{.opts = {.attempts = 2, .retry_cycle = "R3/PT5M"}}, "give only it"},
        {{.opts = {.partition = Partition{.space = "s"}}}, "cannot be empty"},
    };
    for (const auto& [spec, why] : refused) {
        EXPECT_TRUE(is_invalid(queue.add(spec), why));
    }
    EXPECT_TRUE(is_invalid(client.queue("a:b").add({}), "cannot contain ':'"));
    EXPECT_TRUE(is_invalid(queue.add_bulk(std::vector<JobSpec>{{}, {.data = "x"}}), "job 2 of 2"));
    EXPECT_TRUE(is_invalid(queue.add_flow({.children = {{.job = {.data = "x"}}}}), "job 2 of the flow"));
    EXPECT_EQ(queue.status()->total(), 0U);

    for (const JobSpec& spec : {JobSpec{.data = nested(256)}, JobSpec{.data = R"(["\ud83d", "\uDE00x"])"},
                                JobSpec{.data = text_of(limits::payload_bytes), .opts = {.id = "a:b:c"}}}) {
        EXPECT_TRUE(succeeds(queue.add(spec)));
    }
}

TEST_P(Engine, GivesEachOfManyThreadsItsOwnJob) {
    std::vector<std::jthread> producers;
    producers.reserve(16);
    for (int producer = 0; producer < 16; ++producer) {
        producers.emplace_back([this, producer] {
            for (int round = 0; round < 25; ++round) {
                const std::string data = std::to_string((100 * producer) + round);
                EXPECT_EQ(job(client.queue("q").add({.data = data}).value()).data, data);
            }
        });
    }
    producers.clear();
    EXPECT_EQ(count(JobState::waiting), 400U);
}

TEST_P(Engine, WaitsForAResult) {
    const std::string good = add({.delay = 20ms, .keep_completed = Retention{.count = 0}});
    const std::string bad = queue.add({.name = "bad"}).value();
    EXPECT_TRUE(fails_with(queue.wait_for_result(good, 5ms), ErrorCode::timed_out));
    EXPECT_TRUE(fails_with(queue.wait_for_result("9", 5s), ErrorCode::not_found));

    const Background worker(backend->open().queue("q"), Router().on("job", succeed));
    EXPECT_EQ(queue.wait_for_result(good, 30s).value(), "1");
    EXPECT_TRUE(fails_with(queue.wait_for_result(bad, 30s), ErrorCode::job_failed,
                           "no handler for jobs named 'bad'"));
}

TEST(Options, ComeBackAsTheyWereWritten) {
    const JobOptions all{
        .id = "a",
        .tenant = "é\"",
        .delay = 5s,
        .priority = 2,
        .lifo = true,
        .attempts = 3,
        .backoff = {.kind = Backoff::Kind::exponential, .delay = 1s, .jitter = 0.5, .cap = 1min},
        .timeout = 2s,
        .idempotent = true,
        .deduplication =
            Deduplication{.id = "d", .ttl = 1s, .extend = true, .replace = true, .keep_last_if_active = true},
        .partition = Partition{"s", "k"},
        .on_failure = OnFailure::drop,
        .keep_completed = Retention{.count = 5, .age = 1h},
        .keep_failed = Retention{},
        .keep_logs = 7};
    EXPECT_EQ(detail::decode_options(detail::encode_options(all)).value(), all);
    EXPECT_EQ(detail::encode_options({}), "{}");
}

TEST(Options, AreReadInBullMqsShortForms) {
    const auto options = detail::decode_options(
        R"({"attempts":0,"backoff":250,"removeOnComplete":true,"removeOnFail":9,"x":[]})");
    EXPECT_EQ(options.value(), (JobOptions{.backoff = {.delay = 250ms},
                                           .keep_completed = Retention{.count = 0},
                                           .keep_failed = Retention{.count = 9}}));
    EXPECT_FALSE(detail::decode_options("[1"));
}

}  // namespace
}  // namespace holdfast::testing
