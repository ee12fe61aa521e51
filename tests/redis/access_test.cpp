// Reaching Redis: URLs, logins, TLS, sockets, managed servers, and `doctor`.

#include <netinet/in.h>

#include "core/file.hpp"
#include "core/text.hpp"
#include "jobs/store.hpp"
#include "redis/redis_test.hpp"
#include "store/redis/nodes.hpp"
#include "support/certificate.hpp"

namespace holdfast::testing {
namespace {

using detail::redis::Address;
using detail::redis::parse_url;

TEST(Valkey, IsInstalled) {
    if (!valkey_program() && environment_variable("CI") != "true") {
        GTEST_SKIP() << "Valkey's tests did not run: put valkey-server or micromamba on the PATH";
    }
    EXPECT_TRUE(valkey_program());
}

TEST(RedisUrl, ReadsEachForm) {
    const auto plain = parse_url("redis://app:p@s/s?%25@[::1]:7000/3?replicas=2&timeout=1m", {}).value();
    EXPECT_THAT(plain.addresses, ElementsAre(Address{"::1", 7000}));
    EXPECT_EQ(plain.login.user + " " + plain.login.password().value(), "app p@s/s?%");
    EXPECT_EQ(std::tie(plain.database, plain.replicas, plain.timeout), std::tuple(3U, 2U, 1min));

    const auto sentinel = parse_url("rediss+sentinel://a,b:1/main/2?sentinel_password=s", {}).value();
    EXPECT_THAT(sentinel.addresses, ElementsAre(Address{"a", 26379}, Address{"b", 1}));
    EXPECT_EQ(sentinel.primary_name + sentinel.sentinel_login.password().value(), "mains");
    EXPECT_TRUE(sentinel.tls->verify);
    EXPECT_THAT(parse_url("redis+unix://:p@/run/r.sock?db=1", {})->addresses,
                ElementsAre(Address{"/run/r.sock", 0}));
    EXPECT_EQ(detail::redis::cluster_slot("123456789"), 0x31c3);
    EXPECT_EQ(detail::redis::cluster_slot("a:{123456789}:{b}"), 0x31c3);
}

TEST(RedisUrl, NamesWhatIsWrongAndNeverThePassword) {
    for (const auto& [url, why] : {std::pair{"redis://:secret@", "no host"},
                                   {"redis://:secret@h:x", "port"},
                                   {"redis://:secret@h/x", "database"},
                                   {"redis://secret@h", "no password"},
                                   {"redis://:secret", "port"},
                                   {"redis://:secret%@h", "%25"},
                                   {"redis://h?password=secret", "unknown parameter"},
                                   {"redis://h?ca_file=x", "needs TLS"},
                                   {"redis://a,b", "several hosts"},
                                   {"redis+sentinel://a", "name the primary"},
                                   {"redis+unix://r.sock", "full path"}}) {
        const auto parsed = parse_url(url, {});
        EXPECT_TRUE(is_invalid(parsed, why)) << url;
        EXPECT_THAT(message_of(parsed), ::testing::Not(HasSubstr("secret")));
    }
}

TEST(RedisAccess, LogsInAsAUserWhoMayTouchOnlyItsPrefix) {
    const RedisServer redis;
    redis.call(
        {"ACL", "SETUSER", "app", "on", ">p@ss", "~bull:*", "&bull:*", "+@all", "-@admin", "-@dangerous"});
    const Program program(fmt::format("redis://app:p%40ss@127.0.0.1:{}/2", redis.port()));
    EXPECT_EQ(program.must({"run", "-", "--", "echo"}, "a\n"), "a\n");
    EXPECT_THAT(program.must({"run", "-", "--", "env"}, "A=b\n"), ::testing::Not(HasSubstr("p%40ss")));
    EXPECT_THAT(redis.info("db2"), HasSubstr("keys="));
    EXPECT_EQ(redis.info("db0"), "");
    EXPECT_THAT(message_of(add_one(program.store, {.prefix = "other"})), HasSubstr("NOPERM"));

    EXPECT_TRUE(is_invalid(add_one(fmt::format("redis://app:wrong@127.0.0.1:{}", redis.port())),
                           "cannot log in: WRONGPASS"));
    EXPECT_TRUE(is_invalid(add_one(redis.url() + "/99"), "cannot use that database"));
    redis.call({"CONFIG", "SET", "requirepass", "x"});
    EXPECT_TRUE(is_invalid(add_one(redis.url()), "it wants a password"));
}

TEST(RedisAccess, ReadsThePasswordAnewOnEachConnect) {
    const RedisServer redis;
    const TempFolder folder;
    const auto rotate = [&](const std::string& password) {
        redis.call({"ACL", "SETUSER", "app", "on", "resetpass", ">" + password, "~*", "+@all"});
        redis.call({"CLIENT", "KILL", "USER", "app"});
        folder.write("password", "\xef\xbb\xbf" + password + "\r\n");
    };
    rotate("first");
    const std::string url = fmt::format("redis://app@localhost:{}", redis.port());
    const Queue by_file = Client::open(url + "?password_file=" + (folder / "password"))->queue("q");
    const Queue by_callback =
        Client::open(url, {.password = [&] { return std::string(trim(folder.read("password").substr(3))); }})
            ->queue("q");
    rotate("second");
    EXPECT_TRUE(succeeds(by_file.add({})));
    EXPECT_TRUE(succeeds(by_callback.add({})));
    EXPECT_TRUE(is_invalid(add_one(url + "?password_file=" + (folder / "missing")), "password file"));
}

TEST(RedisAccess, UsesAUnixSocket) {
    const TempFolder folder;
    const RedisServer redis({"--unixsocket", folder / "r.sock"});
    EXPECT_EQ(add_one("redis+unix://" + (folder / "r.sock")).value(), "1");
}

TEST(RedisAccess, ChecksTheCertificateAndItsNameByDefault) {
    const TempFolder folder;
    const std::string certificate = make_certificate(folder);
    const std::string key = folder / "key.pem";
    const std::string port = std::to_string(free_port());
    const RedisServer redis({"--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key,
                             "--tls-ca-cert-file", certificate});
    const std::string identity = fmt::format("?cert_file={}&key_file={}", certificate, key);
    const std::string trusting = identity + "&ca_file=" + certificate;

    const Program program("rediss://localhost:" + port + trusting);
    EXPECT_EQ(program.must({"run", "-", "--", "seq"}, "200000\n"), numbered_lines(200'000));
    EXPECT_TRUE(
        is_invalid(add_one("rediss://localhost:" + port + identity), "certificate is refused: self-signed"));
    EXPECT_TRUE(is_invalid(add_one("rediss://127.0.0.1:" + port + trusting),
                           "certificate is refused: IP address mismatch"));
    EXPECT_TRUE(is_invalid(add_one("rediss://localhost:" + port + trusting + "&server_name=other"),
                           "hostname mismatch"));
    EXPECT_TRUE(
        is_invalid(add_one("rediss://localhost:" + port + "?ca_file=missing"), "cannot read ca_file"));
    EXPECT_TRUE(succeeds(add_one("rediss://127.0.0.1:" + port + trusting + "&server_name=localhost")));
    EXPECT_TRUE(succeeds(add_one("rediss://127.0.0.1:" + port + identity + "&verify=false")));
}

// No older Redis can be installed beside the current one, so a mock gives that one reply.
TEST(RedisAccess, RefusesAVersionThatIsTooOld) {
    const int port = free_port();
    const FileDescriptor listener(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    sockaddr_in address{.sin_family = AF_INET,
                        .sin_port = htons(static_cast<std::uint16_t>(port)),
                        .sin_addr = {htonl(INADDR_LOOPBACK)},
                        .sin_zero = {}};
    if (!listener) {
        FAIL();
    }
    ASSERT_TRUE(::bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
                ::listen(listener.get(), 1) == 0);
    auto opening = std::async(std::launch::async,
                              [&] { return Client::open(fmt::format("redis://127.0.0.1:{}", port)); });
    const FileDescriptor client(::accept(listener.get(), nullptr, nullptr));
    check(write_all(client.get(), "*2\r\n$7\r\nversion\r\n$6\r\n6.2.14\r\n"));
    EXPECT_TRUE(
        is_invalid(opening.get(), "it is version 6.2.14; Holdfast needs Redis or Valkey 7.0 or later"));
}

TEST(RedisDoctor, NamesEachWeaknessWithItsRemedy) {
    RedisServer redis({"--maxmemory-policy", "allkeys-lru"});
    const Program program(redis.url());
    const ProcessEnd weak = program.run({"doctor"});
    EXPECT_EQ(weak.status, 1);
    EXPECT_THAT(weak.out,
                ::testing::ContainsRegex(
                    "fault +eviction +maxmemory-policy is allkeys-lru.*Set maxmemory-policy to noeviction"));
    EXPECT_THAT(weak.out, ::testing::ContainsRegex("warning +persistence +the AOF is off"));

    redis.call({"CONFIG", "SET", "maxmemory-policy", "noeviction", "appendonly", "yes"});
    EXPECT_THAT(program.must({"doctor"}), HasSubstr("appendfsync is everysec"));
    redis.call({"CONFIG", "SET", "appendfsync", "always"});
    EXPECT_THAT(program.must({"doctor"}), ::testing::MatchesRegex("(ok [^\n]*\n){13}"));
    EXPECT_THAT(program.run({"doctor", "--store", redis.url() + "?replicas=1"}).out,
                HasSubstr("0 connected, 1 waited for"));

    redis.kill();
    const ProcessEnd down = program.run({"doctor", "--json"});
    EXPECT_EQ(down.status, 1);
    EXPECT_THAT(down.out, HasSubstr(R"({"check":"reachable","verdict":"fault")"));
}

TEST(RedisDoctor, SaysUnknownOfAManagedServerWhichWorksAllTheSame) {
    const RedisServer redis(
        {"--appendonly", "yes", "--rename-command", "CONFIG", "", "--rename-command", "CLIENT", ""});
    const Program program(redis.url());
    EXPECT_THAT(program.must({"doctor"}),
                ::testing::ContainsRegex("unknown +persistence +the AOF is on, but the server will not say"));
    EXPECT_EQ(program.must({"run", "-", "--", "echo"}, "a\n"), "a\n");
}

TEST(RedisChildren, AMalformedPageIsInvalidInput) {
    const RedisServer redis;
    const Client client = Client::open(redis.url()).value();
    for (const char* page : {"9", "0x", "!0"}) {
        EXPECT_TRUE(is_invalid(client.store().children({"q", "1"}, false, page), "not a page"));
    }
}

// libfaketime cannot be loaded beside a sanitizer, as both replace the same calls.
#ifndef HOLDFAST_SANITIZED
TEST(RedisClock, IsTheServersWhateverAWorkersSays) {
    const RedisServer redis;
    const Program program(redis.url());
    const Queue queue = Client::open(redis.url())->queue("q");
    ASSERT_TRUE(queue.add({.opts = {.delay = 1h}}));
    const std::string tomorrow = "DONT_FAKE_MONOTONIC=1 faketime -f +1d holdfast ";
    EXPECT_THAT(program.shell(tomorrow + "doctor").out,
                ::testing::ContainsRegex("warning +clock +it is (23h|1d).* behind"));
    EXPECT_EQ(
        program.shell(tomorrow + "add q --data 2 && " + tomorrow + "work q -- sh -c 'kill $PPID'").status, 0);
    EXPECT_EQ(queue.get("1")->state, JobState::delayed);
    EXPECT_LT(queue.get("2")->finished_at.value(), Clock::system().wall() + 1min);
}
#endif

}  // namespace
}  // namespace holdfast::testing
