#include "store/conformance.hpp"

namespace holdfast::testing {

HOLDFAST_ON_EVERY_BACKEND(Conformance);

namespace {

TEST_P(Conformance, KeepsAJobExactlyAsItWasAdded) {
    const std::string data = "{ \"n\": 9007199254740993,\n\"a\": [], \"s\": \"日本\\u0000\" }";
    const std::string id = queue.add({.name = "naïve", .data = data, .opts = {.tenant = "acme"}}).value();

    const JobRecord found = backend->open().queue("q").get(id).value();
    EXPECT_EQ(found.name, "naïve");
    EXPECT_EQ(found.data, data);
    EXPECT_EQ(found.options, R"({"tenant":"acme"})");
    EXPECT_EQ(found.created_at, backend->now());
    EXPECT_EQ(worker.claim_one().data, data);
}

TEST_P(Conformance, NumbersJobsAndCountsCustomOnesToo) {
    EXPECT_EQ(add(), "1");
    EXPECT_EQ(add({.id = "007"}), "007");
    EXPECT_EQ(add(), "3");
    for (const char* id : {"2", "7", "03", "", "wait", "meta", "-1", "99999999999999999999"}) {
        EXPECT_TRUE(fails_with(queue.get(id), ErrorCode::not_found)) << id;
    }
}

TEST_P(Conformance, AddsACustomIdOnceUntilItIsRemoved) {
    const std::vector<JobSpec> twins{{.data = "1", .opts = {.id = "a"}}, {.data = "2", .opts = {.id = "a"}}};
    EXPECT_THAT(queue.add_bulk(twins).value(), ElementsAre("a", "a"));
    worker.run_next();
    add({.id = "a"}, "3");
    EXPECT_EQ(job("a").data, "1");
    EXPECT_EQ(queue.status()->total(), 1U);

    check(queue.remove("a"));
    add({.id = "a"}, "4");
    EXPECT_EQ(worker.claim_one().data, "4");
}

TEST_P(Conformance, KeepsQueuesAndPrefixesApart) {
    add();
    const Client other = backend->open({.prefix = "other"});
    EXPECT_THAT(other.queues().value(), IsEmpty());
    EXPECT_EQ(other.queue("q").add({}).value(), "1");
    EXPECT_EQ(client.queue("p").add({}).value(), "1");
    EXPECT_THAT(client.queues().value(), ElementsAre("p", "q"));
    EXPECT_EQ(worker.claim(5).size(), 1U);
}

TEST_P(Conformance, DeduplicatesUntilTheHolderFinishes) {
    const JobOptions once{.deduplication = Deduplication{.id = "d"}};
    const std::string first = add(once);
    EXPECT_EQ(add(once), first);
    worker.run_next(Retry{.reason = "not final"});
    EXPECT_EQ(add(once), first);
    worker.run_next(Fail{.reason = "final"});
    const std::string second = add(once);
    EXPECT_NE(second, first);
    check(queue.remove(first));
    EXPECT_EQ(add(once), second);
    check(queue.remove(second));
    EXPECT_NE(add(once), second);
}

TEST_P(Conformance, DeduplicatesForATimeToLive) {
    const JobOptions once{.deduplication = Deduplication{.id = "d", .ttl = 5min}};
    const std::string first = add(once);
    worker.run_next(Complete{.result = "1", .keep = {.count = 0}});
    backend->advance(4min);
    EXPECT_EQ(add(once), first);
    backend->advance(1min);
    EXPECT_NE(add(once), first);
}

TEST_P(Conformance, ExtendsATimeToLive) {
    const JobOptions once{.deduplication = Deduplication{.id = "d", .ttl = 5min, .extend = true}};
    const std::string first = add(once);
    for (int round = 0; round < 3; ++round) {
        backend->advance(4min);
        EXPECT_EQ(add(once), first);
    }
}

TEST_P(Conformance, ReplacesOnlyADelayedHolder) {
    const JobOptions latest{.delay = 1min, .deduplication = Deduplication{.id = "d", .replace = true}};
    add(latest, "1");
    const std::string second = add(latest, "2");
    EXPECT_THAT(ids(JobState::delayed), ElementsAre(second));
    backend->advance(1min);
    EXPECT_EQ(worker.claim_one().data, "2");
    EXPECT_EQ(add(latest, "3"), second);
    EXPECT_EQ(queue.status()->total(), 1U);
}

TEST_P(Conformance, KeepsTheLastJobThatCameWhileItsHolderRan) {
    const JobOptions last{.priority = 3,
                          .deduplication = Deduplication{.id = "d", .keep_last_if_active = true}};
    add(last, "1");
    add(last, "2");
    const Claim holder = worker.claim_one();
    add(last, "3");
    EXPECT_THAT(worker.claim(5), IsEmpty());
    worker.write(holder, Retry{.reason = "not yet"});
    add(last, "4");
    worker.run_next();

    const std::string next = add(last, "5");
    EXPECT_THAT(ids(JobState::waiting), ElementsAre(next));
    EXPECT_EQ(job(next).data, "4");
    EXPECT_EQ(job(next).options, holder.options);
}

TEST_P(Conformance, TellsWhatHappensAsEvents) {
    add({.id = "a", .delay = 1min});
    add({.id = "a"});
    backend->advance(1min);
    const Claim claimed = worker.claim_one();
    worker.write(claimed, Continue{}, Changes{.progress = "50"});
    worker.write(claimed, Complete{.result = "[1]"});
    check(queue.pause());
    const std::string due = std::to_string(backend->now().time_since_epoch().count());
    EXPECT_THAT(events(), ElementsAre("added a job", "delayed a " + due, "duplicated a", "waiting a",
                                      "active a", "progress a 50", "completed a [1]", "drained", "paused"));
}

TEST_P(Conformance, TrimsEventsAndSaysWhenSomeWereMissed) {
    add();
    const std::string position = queue.event_position().value();
    EXPECT_THAT(queue.events(position)->events, IsEmpty());
    add();
    EXPECT_EQ(queue.events(position)->events.size(), 2U);
    EXPECT_FALSE(queue.events(position)->missed);

    ASSERT_TRUE(queue.add_bulk(std::vector<JobSpec>(8000)));
    EXPECT_TRUE(queue.events(position)->missed);
    std::size_t kept = 0;
    for (EventPage page = queue.events("").value(); !page.events.empty();
         page = queue.events(page.position).value()) {
        kept += page.events.size();
    }
    EXPECT_GE(kept, 10'000U);
    EXPECT_LE(kept, 13'000U);
}

TEST_P(Conformance, KeepsNotesAndAttendance) {
    EXPECT_TRUE(store.swap_note("a.1", {}, "one").value());
    EXPECT_FALSE(store.swap_note("a.1", {}, "two").value());
    EXPECT_TRUE(store.swap_note("a.1", "one", "two").value());
    EXPECT_TRUE(store.swap_note("b", {}, "other").value());
    ASSERT_EQ(store.notes("a.")->size(), 1U);
    EXPECT_EQ(store.notes("a.")->front().text, "two");
    EXPECT_TRUE(store.swap_note("a.1", "two", {}).value());
    EXPECT_THAT(store.notes("a.").value(), IsEmpty());
    EXPECT_EQ(store.note("a.1").value(), std::nullopt);
    EXPECT_EQ(store.note("b").value(), "other");

    const Client other = backend->open();
    Attendance first = other.store().attend("a").value();
    Attendance second = store.attend("a").value();
    first.reset();
    EXPECT_TRUE(store.attended("a").value());
    EXPECT_FALSE(store.attended("b").value());
    second.reset();
    EXPECT_FALSE(store.attended("a").value());
}

}  // namespace
}  // namespace holdfast::testing
