// Sets the scene for browser.mjs, which drives the pages in Chromium.

#include <fmt/core.h>

#include <holdfast/ops/monitor.hpp>

#include "core/text.hpp"
#include "dashboard/fixture.hpp"

namespace holdfast::testing {
namespace {

constexpr const char* markup = "<script>window.ran=1</script><img src=x onerror=window.ran=1>";

JobResult fail_until_retried(Job& job) {
    if (job.name() == "plain" || job.attempt() > job.options().attempts) {
        return R"({"sent":true})";
    }
    check(job.commit({.checkpoint = markup, .logs = {markup}}));
    return fail(Error::transient(job.name() == "flaky" ? "HTTP 503 for order " + job.id() : markup));
}

void set_scene(const Client& client) {
    const Queue mail = client.queue("mail");
    std::ignore = mail.add_bulk(std::vector(60, JobSpec{.name = "flaky"})).value();
    std::ignore =
        mail.add({.name = markup,
                  .data = fmt::format(R"({{"to":"lost@example.com","n":12345678901234567890,"body":"{}"}})",
                                      markup),
                  .opts = {.tenant = markup, .attempts = 2}})
            .value();
    std::ignore = client.queue("reports")
                      .add_flow({.job = {.name = "plain", .opts = {.id = "report"}},
                                 .children = {{.job = {.name = "plain"}}, {.job = {.name = "flaky"}}}})
                      .value();
    std::ignore = client.queue(markup).set_schedule(markup, {.cron = "@yearly"}, {}).value();
    std::ignore = Worker({mail, client.queue("reports")}, fail_until_retried, {.concurrency = 8})
                      .run_until_empty()
                      .value();
}

TEST(DashboardPages, WorkInChromium) {
    const std::string chromium(
        trim(run_process({"sh", "-c", "command -v chromium || command -v chromium-browser"}).out));
    if (chromium.empty()) {
        ASSERT_NE(environment_variable("CI"), "true") << "Chromium is not on the PATH";
        GTEST_SKIP() << "Chromium is not on the PATH";
    }
    const Program program;
    const Client client = Client::open(program.store).value();
    set_scene(client);
    const Process copy = start_slow_copy(program);
    const auto monitor = ops::Monitor::start({.store = client, .name = "mailer"}).value();
    const Background mailer(client.queue("mail"), fail_until_retried, {.concurrency = 8});
    const Background reporter(client.queue("reports"), fail_until_retried);
    const Site site(client);
    const Site read_only(client, {.read_only = true});

    const ProcessEnd end =
        run_process({"node", std::string(HOLDFAST_SOURCE_DIR) + "/tests/dashboard/browser.mjs", chromium,
                     site.dashboard.sign_in_url(), read_only.dashboard.sign_in_url(), markup},
                    {.folder = HOLDFAST_SOURCE_DIR "/build/node"});
    ASSERT_EQ(end.status, 0) << end.out << end.err;
    EXPECT_TRUE(eventually([&] { return client.queue("mail").status()->count(JobState::completed) == 61; }));
    EXPECT_TRUE(
        eventually([&] { return client.queue("reports").get("report")->state == JobState::completed; }));
}

}  // namespace
}  // namespace holdfast::testing
