#include <map>
#include <set>

#include <fmt/core.h>

#include "dashboard/fixture.hpp"

namespace holdfast::testing {
namespace {

using DashboardJobs = DashboardApi;

std::vector<std::string> ids_on(const std::vector<Json>& pages) {
    std::vector<std::string> ids;
    for (const Json& page : pages) {
        std::ranges::copy(each(page.at("jobs"), "id"), std::back_inserter(ids));
    }
    return ids;
}

TEST_P(DashboardJobs, PagesAndSearchesByCursorAndSaysHowFarItLooked) {
    std::vector<JobSpec> jobs(5200);
    jobs[2].name = "Needle";
    jobs[5100].data = R"({"in":"the NEEDLE's payload"})";
    ASSERT_TRUE(queue.add_bulk(jobs));
    const Queue small = client.queue("small");
    for (const char* tenant : {"a", "b", "a", "b"}) {
        ASSERT_TRUE(small.add({.opts = {.tenant = tenant}}));
    }

    const auto pages = site.pages("jobs?queue=small&state=waiting&limit=2");
    EXPECT_EQ(pages.size(), 2U) << "a full last page promises no other";
    EXPECT_THAT(ids_on(pages), ::testing::UnorderedElementsAre("1", "2", "3", "4"));
    EXPECT_THAT(ids_on(site.pages("jobs?queue=small&state=waiting&tenant=b&limit=1")), ElementsAre("2", "4"));
    EXPECT_THAT(each(site.get("jobs?queue=q&state=waiting&reverse=true&limit=2").at("jobs"), "id"),
                ElementsAre("5200", "5199"));

    const auto search = site.pages("jobs?queue=q&state=waiting&search=needle");
    EXPECT_THAT(ids_on(search), ElementsAre("3", "5101"));
    std::int64_t looked = 0;
    for (const Json& page : search) {
        EXPECT_LE(page.at("looked").as_int64(), 5000);
        EXPECT_EQ(page.at("total"), 5200);
        looked += page.at("looked").as_int64();
    }
    EXPECT_EQ(looked, 5200);
    EXPECT_EQ(site.get("jobs?queue=q&state=failed&search=5199").at("exact").at("state"), "waiting");
    site.get("jobs?queue=q&state=waiting&after=nowhere", 400);
}

TEST_P(DashboardJobs, ShowsAJobWithItsHistoryAndItsPayloadExactly) {
    const std::string payload =
        R"({"big":12345678901234567890123,"pad":")" + std::string(300'000, 'x') + "\"}";
    ASSERT_TRUE(queue.add({.data = payload, .opts = {.id = "a/../b?", .attempts = 2}}));
    drain([](Job& job) -> JobResult {
        check(job.commit(
            {.checkpoint = "page 7", .logs = std::vector(150, fmt::format("run {}", job.attempt()))}));
        return fail(Error::transient(fmt::format("fault {}", job.attempt())));
    });

    const std::string call = "job?queue=q&id=a%2F..%2Fb%3F";
    EXPECT_THAT(site.send("GET", "/api/" + call, {site.credential()}).body, HasSubstr(payload));
    const Json shown = site.get(call + "&text=true");
    EXPECT_EQ(text_of(shown.at("data")), payload.substr(0, 256 << 10));
    EXPECT_EQ(shown.at("data_bytes"), payload.size());
    EXPECT_EQ(shown.at("checkpoint"), "page 7");
    EXPECT_EQ(shown.at("failures"), Json({"fault 1", "fault 2"}));
    EXPECT_EQ(shown.at("log_lines"), 300);
    EXPECT_EQ(shown.at("logs_from"), 100);
    EXPECT_EQ(shown.at("logs").at(199), "run 2");
    EXPECT_EQ(site.get(call + "&logs_from=299").at("logs").as_array().size(), 1U);
    EXPECT_EQ(site.get("jobs?queue=q&state=failed").at("jobs").at(0).at("data").as_string().size(), 200U);
    site.get("job?queue=q&id=9", 404);
}

TEST_P(DashboardJobs, RepairsEachJobThatItCanAndRecordsThat) {
    add_many(3);
    const auto repair = [&](const char* call, const boost::json::array& ids) {
        return site.post(call, {{"queue", "q"}, {"ids", ids}});
    };
    EXPECT_EQ(repair("jobs/cancel", {"1", "2"}).at("done"), 2);
    const Json retried = repair("jobs/retry", {"9", "1", "3"});
    EXPECT_EQ(retried.at("done"), 1);
    EXPECT_THAT(each(retried.at("refused"), "error"),
                ElementsAre(HasSubstr("no job '9'"), HasSubstr("has not failed")));
    EXPECT_EQ(repair("jobs/remove", {"2", "3"}).at("done"), 2);
    EXPECT_THAT(ids_in(queue, JobState::waiting), ElementsAre("1"));
    EXPECT_EQ(queue.status()->total(), 1U);
    EXPECT_THAT(changes(), ElementsAre("cancelled in queue 'q': job 1, 2", "retried in queue 'q': job 1",
                                       "removed in queue 'q': job 2, 3"));
}

TEST_P(DashboardJobs, GroupsDeadLettersAndRetriesOnlyTheChosenOnes) {
    std::vector<JobSpec> jobs;
    jobs.reserve(1500);
    for (int number = 0; number < 1500; ++number) {
        jobs.push_back({.data = fmt::format("\"HTTP {} for order {}\"", number % 5 == 0 ? 404 : 503, number),
                        .opts = {.tenant = number < 10 ? "acme" : ""}});
    }
    ASSERT_TRUE(queue.add_bulk(jobs));
    drain(fail_as_told, {.concurrency = 100});
    const auto groups = [&](const std::string& filter) {
        std::map<std::string, std::int64_t> counts;
        for (const Json& page : site.pages("dead-letters?queue=q" + filter)) {
            for (const Json& group : page.at("groups").as_array()) {
                counts[text_of(group.at("reason"))] += group.at("count").as_int64();
            }
        }
        return counts;
    };
    const auto retry = [&](boost::json::object which) {
        std::int64_t done = 0;
        for (which["after"] = ""; which["after"].is_string();) {
            const Json step = site.post("dead-letters/retry", which);
            EXPECT_LE(step.at("done").as_int64(), 1000);
            done += step.at("done").as_int64();
            which["after"] = step.at("next");
        }
        return done;
    };
    using ::testing::Pair;
    const std::string missing = "HTTP 404 for order #";
    const std::string down = "HTTP 503 for order #";
    EXPECT_THAT(groups(""), ElementsAre(Pair(missing, 300), Pair(down, 1200)));
    EXPECT_THAT(groups("&tenant=acme"), ElementsAre(Pair(missing, 2), Pair(down, 8)));
    EXPECT_THAT(ids_on(site.pages("jobs?queue=q&state=failed&tenant=acme&reason=HTTP+404+for+order+%23")),
                ::testing::UnorderedElementsAre("1", "6"));

    EXPECT_EQ(retry({{"queue", "q"}, {"tenant", "acme"}, {"reason", missing}}), 2);
    EXPECT_EQ(retry({{"queue", "q"}, {"reason", down}}), 1200);
    EXPECT_THAT(groups(""), ElementsAre(Pair(missing, 298)));
    EXPECT_EQ(count(JobState::waiting), 1202U);
    EXPECT_EQ(changes().front(),
              "retried 2 dead letters in queue 'q' of tenant 'acme', with the reason: " + missing);
}

TEST_P(DashboardJobs, AFlowShowsWhichChildBlocksIt) {
    const auto named = [](const char* id, const char* data = "{}",
                          OnFailure on_failure = OnFailure::block_parent) {
        return JobSpec{.data = data, .opts = {.id = id, .on_failure = on_failure}};
    };
    ASSERT_TRUE(queue.add_flow(
        {.job = named("root"),
         .children = {
             {.job = named("fine")},
             {.job = named("ignored", "\"no matter\"", OnFailure::ignore)},
             {.queue = "other", .job = named("middle"), .children = {{"q", named("bad", "\"no disk\"")}}}}}));
    drain(fail_as_told);

    const Json root = site.get("flow?queue=q&id=bad&root=true").at("flow");
    EXPECT_EQ(root.at("id"), "root");
    EXPECT_THAT(each(root.at("children"), "id"), ElementsAre("middle", "ignored", "fine"));
    EXPECT_THAT(each<bool>(root.at("children"), "needed"), ElementsAre(true, false, false));
    EXPECT_THAT(each<bool>(root.at("children"), "blocks"), ::testing::Each(false));
    const Json bad = site.get("flow?queue=other&id=middle").at("flow").at("children").at(0);
    EXPECT_EQ(bad.at("blocks"), true);
    EXPECT_EQ(bad.at("error"), "no disk");
    EXPECT_EQ(site.get("job?queue=q&id=root").at("has_children"), true);
    EXPECT_EQ(site.get("job?queue=q&id=bad").at("has_children"), false);
}

TEST_P(DashboardJobs, AWideFlowGoesOnByCursor) {
    ASSERT_TRUE(queue.add_flow({.job = {.opts = {.id = "root"}}, .children = std::vector<Flow>(2500)}));
    std::set<std::string> seen;
    for (Json next = "p"; next.is_string();) {
        const Json flow =
            site.get("flow?queue=q&id=root&after=" + http::header_text(text_of(next))).at("flow");
        EXPECT_LT(flow.at("children").as_array().size(), 2500U);
        std::ranges::copy(each(flow.at("children"), "id"), std::inserter(seen, seen.end()));
        next = flow.at("next");
    }
    EXPECT_EQ(seen.size(), 2500U);
    site.get("flow?queue=q&id=root&after=", 400);
}

HOLDFAST_ON_BOTH_STORES(DashboardJobs);

}  // namespace
}  // namespace holdfast::testing
