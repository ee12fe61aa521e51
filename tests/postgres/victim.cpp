// Dies by SIGKILL in the middle of a protocol, just after its effect. Usage: postgres-victim URL PROTOCOL

#include <csignal>

#include <holdfast/postgres/idempotency.hpp>
#include <holdfast/postgres/inbox.hpp>

// NOLINTNEXTLINE(bugprone-exception-escape): the test sees any other end as a failure
int main(int count, char** words) {
    using namespace holdfast;
    if (count != 3) {
        return 2;
    }
    const auto pool = postgres::Pool::open(words[1]).value();
    const std::string_view protocol = words[2];
    const auto act_and_die = [&](auto& database) -> Result<http::Response> {
        database.query("insert into things values ($1)", {protocol}).value();
        return fail(system_error("dying", std::raise(SIGKILL)));
    };
    if (protocol == "once") {
        postgres::run_once(pool, {.key = protocol}, act_and_die).value();
    } else if (protocol == "leased") {
        const auto outside = [&](const Deadline& /*deadline*/) { return act_and_die(pool); };
        postgres::run_leased(pool, {.key = protocol}, outside).value();
    } else {
        const auto effect = [&](postgres::Transaction& tx) {
            return act_and_die(tx).map([](const auto&) {});
        };
        postgres::receive_once(pool, {"victim", protocol}, effect).value();
    }
    return 1;
}
