#pragma once

#include <fmt/core.h>

#include <holdfast/postgres/schema.hpp>

#include "core/random.hpp"
#include "effects/other_side.hpp"
#include "support/eventually.hpp"
#include "support/expect.hpp"
#include "support/postgres_server.hpp"

namespace holdfast::testing {

using namespace std::chrono_literals;
using namespace postgres;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

inline PostgresServer& effects_server() {
    static PostgresServer server;
    return server;
}

template <class T>
::testing::AssertionResult fails_as(const Result<T>& result, ErrorKind kind, std::string_view text = "") {
    if (result) {
        return ::testing::AssertionFailure() << "it succeeded";
    }
    const Error& error = result.error();
    return (error.kind == kind && error.message.find(text) != std::string::npos
                ? ::testing::AssertionSuccess()
                : ::testing::AssertionFailure())
           << to_string(error.kind) << ": " << error.message;
}

/// A dependency of its own, whose checks are due at once.
class EffectsTest : public ::testing::Test {
protected:
    EffectsTest() { check(migrate(pool)); }

    [[nodiscard]] Effects effects() const { return Effects::create(pool, options).value(); }

    [[nodiscard]] Effect stored() const {
        const Rows rows = pool.query("select id from holdfast.effects where dependency = $1 and key = $2",
                                     {options.dependency, intent.key})
                              .value();
        return find_effect(pool, rows[0].integer(0)).value();
    }

    [[nodiscard]] std::vector<std::string> events() const {
        const std::vector<EffectChange> history = effect_history(pool, stored().id).value();
        std::vector<std::string> names;
        std::ranges::transform(history, std::back_inserter(names), &EffectChange::event);
        return names;
    }

    /// The next calls end in these errors, without arriving.
    void fail_calls(std::vector<Error> errors) {
        options.send = [this, errors = std::move(errors)](const Effect& effect,
                                                          const policy::Call& /*call*/) {
            const std::size_t call = calls++;
            return call < errors.size() ? fail(errors[call]) : other.receive(effect);
        };
    }

    /// Leaves an incident whose one call may still arrive.
    void raise_incident() {
        other.promise = OtherSide::Promise::none;
        options.max_checks = 1;
        fail_calls({Error::unknown_outcome("no reply")});
        ASSERT_TRUE(fails_as(effects().perform(intent), ErrorKind::refused));
        ASSERT_TRUE(succeeds(effects().reconcile()));
        ASSERT_EQ(stored().state, EffectState::incident);
    }

    Metrics metrics;
    Pool pool = Pool::open(effects_server().url()).value();
    OtherSide other;
    std::atomic<std::size_t> calls = 0;
    Intent intent{.tenant = "acme", .key = "line-1", .request = R"({"sku":"sim"})"};
    EffectOptions options{
        .dependency = "side-" + random_id(),
        .send = [this](const Effect& effect, const policy::Call& /*call*/) { return other.receive(effect); },
        .check = [this](const Effect& effect, const policy::Call& /*call*/) { return other.answer(effect); },
        .check_backoff = {},
        .reconcile_every = 10ms,
        .metrics = &metrics};
};

}  // namespace holdfast::testing
