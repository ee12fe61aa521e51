// Someone else writes the source or the destination, or shares the work.

#include <thread>

#include <fmt/core.h>

#include "bench/drills/copy/rows.hpp"
#include "support/redis_server.hpp"

namespace holdfast::bench::copy {
namespace {

std::string source_replaced(Scene& scene, bool while_down) {
    scene.give_object(4);
    Running copy = scene.start_and_hold_after(2);
    if (while_down) {
        copy->kill();
    }
    // The size stays, so only the version can tell.
    scene.give_object(4, 2);
    scene.last_proxy().clear();
    if (while_down) {
        copy = scene.start();
    }
    finish(*copy);
    scene.expect_copied();
    require(scene.moved_again() >= 2 * chunk_bytes, "no chunk of the old version had passed");
    return "the new version, whole; " + scene.expect_rework_within(3);
}

/// Both have seen the name free, and neither has written it, when they are let go.
std::string race_for_one_name(Scene& scene, std::size_t size) {
    const std::map<std::string, std::string> rivals{{"left", noise(size, 1)}, {"right", noise(size, 2)}};
    const Side& to = scene.destination;
    const std::string writes = size > chunk_bytes && to.is_cloud() ? to.commits() : "method=PUT";
    scene.last_proxy().add(to.is_cloud() ? "fault=black-hole&" + writes
                                         : "fault=latency&latencyMs=2000&method=GET");
    std::map<std::string, Running> copies;
    for (const auto& [key, bytes] : rivals) {
        scene.source.put(key, bytes);
        copies[key] = scene.start(key, "object", {"--chunk-size", "5MiB", "-j", "1"});
        await_faults(*copies[key], scene.last_proxy(), copies.size());
    }
    scene.last_proxy().clear();
    const bool left_won = copies["left"]->wait().status == 0;
    finish(*copies["left"], left_won ? 0 : 1);
    finish(*copies["right"], left_won ? 1 : 0);
    scene.expected["object"] = rivals.at(left_won ? "left" : "right");
    scene.expect_copied();
    return "the winner's bytes; the loser exits 1";
}

std::string twice_at_once(Scene& scene) {
    scene.give_object(9);
    const Proxy& proxy = scene.last_proxy();
    const Running first = scene.start_and_hold_after(2);
    const Running second = scene.start();
    // Each holds one chunk at a time, so both are now at work on the object.
    await_faults(*second, proxy, 2);
    require(first->running() && second->err().find("joined") != std::string::npos,
            "the second did not say that it joined: " + second->err());
    first->kill();
    proxy.clear();
    finish(*second);
    scene.expect_copied();
    return "shared one object; " + scene.expect_rework_within(2);
}

std::string twice_at_once_on_redis(Scene& scene) {
    const testing::RedisServer redis;
    scene.environment["HOLDFAST_STORE"] = redis.url();
    return twice_at_once(scene);
}

std::string overwritten_after_the_copy(Scene& scene) {
    scene.give_object(2);
    finish(*scene.start());
    finish(*scene.start());
    std::ignore = scene.expect_rework_within(0);
    scene.destination.put("object", "someone else's");
    finish(*scene.start());
    scene.expect_copied();
    return "skipped while it was there, and then copied again";
}

/// A tree is copied over a newer one whose objects have the same names and sizes.
std::string rolled_back(Scene& scene) {
    Scene newer(scene.servers, scene.route);
    scene.give_object(3);
    newer.give_object(3, 2);
    // Both are written within one second.
    std::this_thread::sleep_until(std::chrono::ceil<std::chrono::seconds>(std::chrono::system_clock::now()));
    scene.give("small", "old");
    newer.give("small", "new");
    // A cloud's times are cut to the second, so closer ones count for nothing.
    std::this_thread::sleep_for(std::chrono::seconds{4});
    finish(*newer.start_with({newer.source.location(""), scene.destination.location("")}));
    require(scene.destination.holds("small", "new"), "the newer tree was not copied");
    if (scene.destination.is_s3()) {
        scene.destination.put_a_day_ahead("small", "new");
    }
    finish(*scene.start("", "", {}));
    scene.expect_copied();
    return "neither object was skipped";
}

}  // namespace

std::vector<Row> rival_rows() {
    return {
        {"source replaced midway", round_of_routes,
         [](Scene& scene) { return source_replaced(scene, false); }},
        {"source replaced after a crash", round_of_routes,
         [](Scene& scene) { return source_replaced(scene, true); }},
        {"two large sources race for one name", round_of_routes,
         [](Scene& scene) { return race_for_one_name(scene, 2 * chunk_bytes); }},
        {"two small sources race for one name", round_of_routes,
         [](Scene& scene) { return race_for_one_name(scene, 1000); }},
        {"twice at once, one killed (SQLite)", round_of_routes, twice_at_once},
        {"twice at once, one killed (Redis)", routes_to_clouds, twice_at_once_on_redis},
        {"destination overwritten after the copy", round_of_routes, overwritten_after_the_copy},
        {"an older tree of equal sizes copied over", "disk>s3 az>s3 s3>disk", rolled_back},
    };
}

}  // namespace holdfast::bench::copy
