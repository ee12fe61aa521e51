// `kill -9`, and then the same command from another process and folder.

#include <csignal>
#include <random>
#include <thread>

#include <fmt/core.h>

#include "bench/drills/copy/rows.hpp"
#include "support/eventually.hpp"

namespace holdfast::bench::copy {
namespace {

void crash(Scene& scene, testing::Process& copy) {
    require(copy.kill().status == 128 + SIGKILL, "it ended before it could be killed");
    scene.expect_nothing_partial();
}

void rerun(Scene& scene) {
    scene.last_proxy().clear();
    finish(*scene.start());
    scene.expect_copied();
}

std::string killed_at_sixty_percent(Scene& scene) {
    constexpr std::size_t full = std::size_t{2} << 30;
    const std::size_t size = scaled(full);
    scene.give("object", noise(size));
    const Running first = scene.start("object", "object", {});
    for (int tenths = 1; tenths <= 6; ++tenths) {
        await(*first, "60% of the bytes", [&] {
            const ops::ChaosStats stats = scene.last_proxy().stats();
            return std::max(stats.request_bytes, stats.reply_bytes) >=
                   size / 10 * static_cast<std::size_t>(tenths);
        });
    }
    const double before = static_cast<double>(testing::process_status(first->pid(), "VmHWM")) / 1024;
    crash(scene, *first);
    require(!scene.destination.has("object"), "the object was there before its commit");

    const Running second = scene.start("object", "object", {});
    const double memory = std::max(before, peak_memory(*second));
    finish(*second);
    scene.expect_copied();
    const double again = in_mebibytes(scene.moved_again());
    std::string figures = fmt::format(
        "{:.0f} of {:.0f} MiB moved again, {:.1f}% (under 5% of 2 GiB); {:.0f} MiB of memory (under 128)",
        again, in_mebibytes(size), 100 * again / in_mebibytes(size), memory);
    require(again < 0.05 * in_mebibytes(full) && memory < 128, figures);
    return figures;
}

/// False if the copy makes no more than `passed` requests there.
bool kill_at_request(Scene& scene, int passed, bool once_served) {
    scene.give_object(3);
    const Proxy& proxy = scene.last_proxy();
    if (once_served) {
        proxy.add(fmt::format("fault=drop-reply&burstCount=1&skip={}", passed));
    }
    proxy.add(fmt::format("fault=black-hole&skip={}", passed));
    const Running copy = scene.start();
    // What follows a dropped reply shows that the server is done with that request.
    require(
        testing::eventually([&] { return proxy.stats().faults > (once_served ? 1 : 0) || !copy->running(); }),
        "it neither went on nor ended");
    if (proxy.stats().faults == 0) {
        finish(*copy);
        return false;
    }
    copy->kill();
    scene.expect_nothing_partial();
    rerun(scene);
    std::ignore = scene.expect_rework_within(once_served ? 2 : 1);
    return true;
}

std::string killed_at_every_request(Scene& outer) {
    for (int kills = 0;; ++kills) {
        const int passed = kills / 2;
        const bool once_served = kills % 2 == 1;
        try {
            if (Scene scene(outer.servers, outer.route); !kill_at_request(scene, passed, once_served)) {
                require(passed >= 3, "it made fewer requests than there are chunks");
                return fmt::format("{} kills: before and after each of {} requests", kills, passed);
            }
        } catch (const std::exception& error) {
            throw std::runtime_error(fmt::format("killed {} request {}: {}", once_served ? "after" : "before",
                                                 passed + 1, error.what()));
        }
    }
}

std::string killed_again_and_again(Scene& scene) {
    scene.give_tree();
    std::mt19937 random(std::hash<std::string>()(scene.route) % 1000);
    for (std::size_t kills = 0; kills < 200; ++kills) {
        // The limit makes even a copy between folders outlast a few kills.
        const Running copy = scene.start("", "", {"--chunk-size", "5MiB", "-j", "2", "--bwlimit", "40MiB"});
        // Each run may live longer, so that a slow machine gets to the end too.
        std::this_thread::sleep_for(Duration{random() % (40 * (kills + 1))});
        if (copy->kill().status != 128 + SIGKILL) {
            finish(*copy);
            scene.expect_copied();
            require(kills >= 3, "it ended before it had been killed three times");
            const bool is_counted = scene.source.is_cloud() || scene.destination.is_cloud();
            return fmt::format("{} kills{}", kills,
                               is_counted ? "; " + scene.expect_rework_within(2 * kills) : "");
        }
        scene.expect_nothing_partial();
    }
    throw std::runtime_error("it never got to the end");
}

std::string stored_but_not_recorded(Scene& scene) {
    scene.give_object(4);
    const Side& to = scene.destination;
    to.proxy().add("fault=drop-reply&burstCount=1&skip=2&" + to.chunks());
    const Running copy = scene.start_and_hold_after(2);
    await_faults(*copy, to.proxy(), 2);
    crash(scene, *copy);
    require(to.count_staged("object") == 3, "the server does not have the chunk whose reply was dropped");
    rerun(scene);
    return "3 staged, 2 acknowledged; " + scene.expect_rework_within(2);
}

std::string crash_before_commit(Scene& scene) {
    scene.give_object(4);
    const Side& to = scene.destination;
    to.proxy().add("fault=black-hole&" + to.commits());
    const Running copy = scene.start();
    await_faults(*copy, to.proxy(), 1);
    crash(scene, *copy);
    require(to.count_staged("object") == 4 && !to.has("object"), "it was not just before the commit");
    rerun(scene);
    return "4 staged; " + scene.expect_rework_within(0);
}

std::string staged_chunks_dropped(Scene& scene, bool while_down) {
    scene.give_object(4);
    const Running copy = scene.start_and_hold_after(2);
    if (while_down) {
        crash(scene, *copy);
    }
    scene.destination.drop_staged("object");
    if (while_down) {
        rerun(scene);
    } else {
        scene.last_proxy().clear();
        finish(*copy);
        scene.expect_copied();
    }
    require(scene.moved_again() >= 2 * chunk_bytes, "the dropped chunks were not sent again");
    return "2 dropped; " + scene.expect_rework_within(4);
}

}  // namespace

std::vector<Row> crash_rows() {
    return {
        {"kill -9 at 60% of 2 GiB, on defaults", "s3>az s3>disk disk>s3", killed_at_sixty_percent},
        {"kill -9 around every request", round_of_routes, killed_at_every_request},
        {"kill -9 at random, until a tree is done",
         "s3>s3 s3>az s3>disk az>s3 az>az az>disk disk>s3 disk>az disk>disk", killed_again_and_again},
        {"chunk stored but not recorded", routes_to_clouds, stored_but_not_recorded},
        {"crash before the commit", routes_to_clouds, crash_before_commit},
        {"staged chunks dropped after a crash", round_of_routes,
         [](Scene& scene) { return staged_chunks_dropped(scene, true); }},
        {"staged chunks dropped while it runs", round_of_routes,
         [](Scene& scene) { return staged_chunks_dropped(scene, false); }},
    };
}

}  // namespace holdfast::bench::copy
