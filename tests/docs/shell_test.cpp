// The shell samples, run by bash on real servers. Each is found by how it begins. The hosts and ports in it
// are replaced by the test's own, and a command that would run for ever is given an end.

#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include <holdfast/http/server.hpp>
#include <holdfast/kafka/consumer.hpp>

#include "core/text.hpp"
#include "docs/samples.hpp"
#include "support/expect.hpp"
#include "support/kafka_cluster.hpp"
#include "support/object_servers.hpp"
#include "support/postgres_server.hpp"
#include "support/program.hpp"
#include "support/redis_server.hpp"

namespace holdfast::testing {
namespace {

constexpr const char* shell_prelude = R"(set -euo pipefail
trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT
export no_proxy='*' AWS_EC2_METADATA_DISABLED=true
script() { printf '#!/bin/bash\n%s\n' "$2" >"$1"; chmod +x "$1"; }
await() { for _ in $(seq 1000); do "$@" >/dev/null 2>&1 && return; sleep 0.02; done; return 1; }
script send-mail cat
)";

struct Staging {
    std::string before{};
    std::vector<std::pair<std::string, std::string>> replace{};
    /// Checks what the sample did, whose stdout is in the file `out`.
    std::string after{};
};

class ShellSamples : public ::testing::Test {
protected:
    static std::string address() { return fmt::format("127.0.0.1:{}", free_port()); }

    void run(std::string_view page, std::string_view beginning, const Staging& staging) {
        const auto sample = std::ranges::find_if(
            unrun, [&](const Sample& one) { return one.page == page && one.text.starts_with(beginning); });
        ASSERT_NE(sample, unrun.end()) << page << " has no sample that begins with " << beginning;
        std::string text = sample->text;
        for (const auto& [from, to] : staging.replace) {
            ASSERT_THAT(text, ::testing::HasSubstr(from));
            boost::replace_all(text, from, to);
        }
        const ProcessEnd end =
            Program().shell(fmt::format("{}{}\nout=$PWD/out\n{{\n{}}} >\"$out\"\n{}", shell_prelude,
                                        staging.before, text, staging.after));
        EXPECT_EQ(end.status, 0) << page << ":" << sample->line << "\n" << end.out << end.err;
        unrun.erase(sample);
    }

    void run_queues();
    void run_checkout();
    void run_http();
    void run_copies();
    void run_services();

    std::vector<Sample> unrun = all_samples();
};

void ShellSamples::run_queues() {
    const std::pair<std::string, std::string> until_empty{"holdfast work ", "holdfast work --until-empty "};
    run("README.md", "holdfast add",
        {.after = "holdfast jobs mail --state completed --json | grep a@example.com"});
    run("docs/getting-started.md", "holdfast add",
        {.after = "holdfast status --json | grep '\"completed\":2'"});
    run("docs/commands.md", "holdfast add", {.before = "seq 2 >recipients.jsonl", .after = "grep -x 3 out"});
    run("docs/commands.md", "page=",
        {.before = "script import-page true; holdfast add q --data 1",
         .replace = {{"page=${", "cat >job <<'END'\npage=${"},
                     {"-lt 100", "-lt 3"},
                     {"done\n", "done\nEND\n"}},
         .after = "holdfast work q --until-empty -- sh job; holdfast show q 1 --json | grep "
                  "'\"checkpoint\":\"3\"'"});
    run("docs/run.md", "find",
        {.before = R"(script ffmpeg 'cp "$3" "$4"'; PATH=$PWD:$PATH; touch 'a b.wav')",
         .after = "test -f 'a b.mp3'"});
    run("docs/monitoring.md", "holdfast control",
        {.before = "holdfast add mail --data 1", .after = "grep released out"});
    run("docs/tenants.md", "holdfast add",
        {.before = "seq 3 >drives.jsonl; script crawl cat; echo 'tenants: {acme: {weight: 2}}' >limits.yaml",
         .replace = {until_empty},
         .after = "grep acme out"});
    const RedisServer redis({"--appendonly", "yes"});
    run("docs/redis.md", "holdfast doctor",
        {.replace = {{"redis://cache.internal:6379", redis.url()}, until_empty},
         .after = "grep persistence out"});
}

void ShellSamples::run_checkout() {
    // These are the tests themselves, so it is only checked that they would select some.
    const Staging listed{
        .replace = {{"./dev test", "ctest --test-dir '" HOLDFAST_BINARY_DIR "' --show-only"}},
        .after = "grep 'Total Tests: [1-9]' out"};
    run("README.md", "./dev test", listed);
    run("docs/credentials.md", "HOLDFAST_SIGV4_SUITE", listed);
    run("docs/kafka.md", "HOLDFAST_TEST_KAFKA", listed);
    run("README.md", "git ls-files",
        {.before = "git init --quiet; git add send-mail",
         .replace = {{"./dev holdfast", "holdfast"}},
         .after = "sha256sum --check out"});
    run("docs/getting-started.md", "g++",
        {.before = "cmake --install '" HOLDFAST_BINARY_DIR
                   "' --component library --prefix p; ln -s '" HOLDFAST_SOURCE_DIR "/examples'\n"
                   "export PKG_CONFIG_PATH=$(find p -name pkgconfig)",
         .after = "grep sent out"});
}

void ShellSamples::run_http() {
    const auto upstream =
        http::Server::start(
            {}, http::buffered([](const http::Incoming& request) {
                return http::Response{
                    .body = std::string(find_header(request.headers, "Authorization").value_or(""))};
            }))
            .value();
    run("docs/commands.md", "holdfast work mail --post",
        {.before = "TOKEN=t0ken; holdfast add mail --data 1",
         .replace = {{"https://mail.internal", upstream.url()}, {"work mail", "work mail --until-empty"}},
         .after = "holdfast show mail 1 | grep 'Bearer t0ken'"});
    run("docs/chaos.md", "holdfast chaos",
        {.replace = {{"http://127.0.0.1:9000", upstream.url()},
                     {"127.0.0.1:8081", address()},
                     {"chaos\n\n", "chaos\nawait curl $admin\n"},
                     {"\ncurl", "\ncurl --fail"}},
         .after = "grep rules out"});
    run("docs/dashboard.md", "holdfast serve",
        {.before = "holdfast add mail --data 1",
         .replace = {{"serve", "serve --listen 127.0.0.1:0 &"}},
         .after = "await grep http out"});
    const std::string dashboard = address();
    run("docs/dashboard.md", "curl",
        {.before = "holdfast add mail --from <(seq 17); holdfast work mail --until-empty -- sh -c 'echo "
                   "timeout >&2; exit 1' || true\n"
                   "TOKEN=0123456789abcdef0123456789abcdef; HOLDFAST_DASHBOARD_TOKEN=$TOKEN holdfast serve "
                   "--listen " +
                   dashboard + " & await curl " + dashboard,
         .replace = {{"127.0.0.1:7411", dashboard}},
         .after = R"(grep timeout out; holdfast show mail 17 --json | grep '"state":"waiting"')"});
    run("examples/drive-crawl/README.md", "./dev build",
        {.replace = {{"./dev build examples", "true"},
                     {"$(mktemp -d)", "."},
                     {"127.0.0.1:8081", address()},
                     {"5 1000", "5 100"},
                     {"sleep 1", "await curl $drives/tenants"},
                     {"Seconds\": 3", "Seconds\": 1"}},
         .after = "grep '15$' out"});
}

void ShellSamples::run_copies() {
    run("docs/copy.md", "holdfast transfers",
        {.before = "mkdir -p from to/f/g; touch from/f; holdfast copy from to || true\n"
                   "id=$(holdfast transfers --json | cut -d '\"' -f 4)",
         .replace = {{"3f9a", "$id"}},
         .after = "test -z \"$(holdfast transfers --json)\""});
    if (!MinioServer::available() && environment_variable("CI") != "true") {
        std::erase_if(unrun,
                      [](const Sample& sample) { return sample.text.find("s3://") != std::string::npos; });
        GTEST_SKIP() << "MinIO is not installed, so the samples that need it cannot run";
    }
    const MinioServer minio;
    const AzuriteServer azurite;
    minio.make_bucket("media");
    azurite.make_bucket("archive");
    std::string before;
    for (const Environment& variables : {minio.environment(), azurite.environment()}) {
        for (const auto& [name, value] : variables) {
            before += fmt::format("export {}='{}'\n", name, value);
        }
    }
    before += "holdfast copy send-mail s3://media/2026/";
    run("docs/copy.md", "holdfast copy",
        {.before = before, .after = "holdfast copy az://archive/2026/ back/; cmp back/send-mail send-mail"});
    run("README.md", "holdfast copy", {.before = before});
    run("docs/copy.md", "holdfast verify",
        {.before = before + "; holdfast copy s3://media/2026/ az://archive/2026/"});
}

void ShellSamples::run_services() {
    const KafkaCluster kafka;
    kafka.create_topics({.group = "billing", .topics = {"orders"}});
    run("docs/kafka.md", "holdfast kafka", {.replace = {{"localhost:9092", kafka.brokers()}}});

    const PostgresServer database;
    const RedisServer redis;
    const std::string api = address();
    const std::string provider = address();
    const std::string own =
        fmt::format(" --store {} --cache-port {} --brokers {} --provider http://{} --database $db",
                    redis.url(), redis.port(), kafka.brokers(), provider);
    run("examples/orders/README.md", "PATH=",
        {.before = "cp '" HOLDFAST_SOURCE_DIR "/examples/orders/policies.yaml' .",
         .replace = {{"postgresql://localhost/shop", "'" + database.url() + "'"},
                     {"127.0.0.1:8090", provider},
                     {"/tmp/ledger", "ledger"},
                     {"127.0.0.1:8080 --database $db", api + own},
                     {"worker --database $db", "worker" + own},
                     {"127.0.0.1:9090", "127.0.0.1:0"},
                     {"redis://127.0.0.1:6379", redis.url()},
                     {"sleep 1", "await curl " + api},
                     {"localhost:8080", api}},
         .after = "await test -s ledger.jsonl"});
    database.psql(
        "insert into holdfast.effects (id, dependency, tenant, key, request, state) overriding system value "
        "values (17, 'shipping', '', 'k', '{}', 'incident')");
    run("docs/effects.md", "holdfast incidents",
        {.before = "export HOLDFAST_DATABASE='" + database.url() +
                   "'; echo '{\"checked\":0,\"changed\":0,\"unresolved\":0}' >answer\n"
                   "holdfast schedule reconcile-shipping reconcile --every 1h --data 1; holdfast work "
                   "reconcile-shipping -- cat answer &",
         .after = "holdfast incidents show 17 | grep 'the provider is back'"});
}

TEST_F(ShellSamples, AllRun) {
    run_queues();
    run_checkout();
    run_http();
    run_services();
    run_copies();
    for (const Sample& sample : unrun) {
        EXPECT_NE(sample.language, "sh") << sample.page << ":" << sample.line << " is not run";
    }
}

}  // namespace
}  // namespace holdfast::testing
