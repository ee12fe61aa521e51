#include "postgres/listener.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/random.hpp"
#include "core/try.hpp"
#include "core/wait.hpp"
#include "postgres/pool_state.hpp"

namespace holdfast::postgres {
namespace {

/// So many events in each tick are a rush.
constexpr int rush_events = 4;
constexpr Duration rush_tick{20};

}  // namespace

Result<> Listener::listen(const std::stop_token& stop, int wake) {
    Result<> ended = hold_session(stop, wake);
    is_listening_ = false;
    is_rushed_ = false;
    if (!ended) {
        session_.reset();
    }
    return ended;
}

Result<> Listener::hold_session(const std::stop_token& stop, int wake) {
    session_ = HOLDFAST_TRY(Connection::open(pool_.state().url, pool_.state().options.connect_timeout));
    // A new id, as the server may not yet have noticed that the last session is gone.
    const auto id = static_cast<std::int64_t>(random_bits());
    const std::vector<Statement> greeting{{"select pg_advisory_lock($1)", {id}},
                                          {.sql = "listen holdfast_outbox"}};
    HOLDFAST_TRY(session_->send(greeting, Deadline::after(relay_call_timeout)).rows);
    id_ = id;
    is_listening_ = true;
    const auto call = [&](std::string_view function) {
        const Statement statement{.sql = fmt::format("select {}(holdfast.sleepers_lock())", function)};
        return session_->send({&statement, 1}, Deadline::after(relay_call_timeout)).rows;
    };
    while (!stop.stop_requested()) {
        HOLDFAST_TRY(call("pg_advisory_lock_shared"));
        HOLDFAST_TRY(sleep_until_rush(stop, wake));
        HOLDFAST_TRY(call("pg_advisory_unlock_shared"));
        HOLDFAST_TRY(serve_rush(stop, wake));
    }
    return {};
}

/// Looks for each NOTIFY, until they come in quick succession.
Result<> Listener::sleep_until_rush(const std::stop_token& stop, int wake) {
    // A writer that began before this relay slept will not notify, so the first looks come sooner.
    Duration wait{2};
    Deadline in_succession;
    for (int streak = 0; streak < rush_events && !stop.stop_requested();) {
        look_();
        wait = std::min(wait * 2, poll_);
        if (HOLDFAST_TRY(session_->await_notification(Deadline::after(wait), wake))) {
            streak = in_succession.expired() ? 0 : streak + 1;
            in_succession = Deadline::after(rush_tick / rush_events);
        }
    }
    return {};
}

/// Looks once in each tick, for as long as events keep coming. Writers are then spared the NOTIFY, and the
/// batches are larger.
Result<> Listener::serve_rush(const std::stop_token& stop, int wake) {
    constexpr int ticks = 5;
    is_rushed_ = true;
    do {
        claimed_ = 0;
        for (int tick = 0; tick < ticks; ++tick) {
            look_();
            sleep_unless_stopped(rush_tick, stop);
        }
        HOLDFAST_TRY(session_->await_notification(Deadline::after({}), wake));
    } while (claimed_ >= std::size_t{ticks} * rush_events && !stop.stop_requested());
    is_rushed_ = false;
    return {};
}

}  // namespace holdfast::postgres
