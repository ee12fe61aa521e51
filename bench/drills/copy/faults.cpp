// The network and the servers misbehave, while one process goes on.

#include <fmt/core.h>

#include "bench/drills/copy/rows.hpp"
#include "objects/credentials/canonical.hpp"

namespace holdfast::bench::copy {
namespace {

std::string s3_error(std::string_view code) {
    return "body=" + objects::credentials::encode_component(fmt::format(
                         R"(<?xml version="1.0" encoding="UTF-8"?>   <Error><Code>{}</Code></Error>)", code));
}

/// Copies "object" in spite of the faults that were added.
std::string ends_right(Scene& scene, std::uint64_t faults, std::size_t chunks_again) {
    finish(*scene.start());
    scene.expect_copied();
    return scene.expect_faults(faults) + "; " + scene.expect_rework_within(chunks_again);
}

std::string commit_reply_lost(Scene& scene) {
    scene.give_object(3);
    scene.destination.proxy().add("fault=drop-reply&burstCount=1&" + scene.destination.commits());
    return ends_right(scene, 1, 0);
}

std::string small_reply_lost(Scene& scene) {
    scene.give_object(1);
    scene.destination.proxy().add("fault=drop-reply&burstCount=1&method=PUT");
    return ends_right(scene, 1, 1);
}

/// The repeat of a commit that had happened must leave a newer object alone.
std::string late_commit(Scene& scene) {
    scene.give_object(3);
    const Side& to = scene.destination;
    to.proxy().add("fault=drop-reply&burstCount=1&" + to.commits());
    to.proxy().add("fault=black-hole&" + to.commits());
    const Running copy = scene.start();
    await_faults(*copy, to.proxy(), 2);
    scene.expect_copied();
    scene.expected["object"] = "newer";
    to.put("object", "newer");
    to.proxy().clear();
    finish(*copy, 1);
    scene.expect_copied();
    return "the newer object stays; exit 1";
}

std::string error_within_200(Scene& scene) {
    scene.give_object(3);
    const Side& to = scene.destination;
    to.proxy().add(fmt::format("statusCode=200&burstCount=2&{}&{}", s3_error("InternalError"), to.commits()));
    to.proxy().add("statusCode=200&burstCount=1&body=%20%20%20&" + to.commits());
    return ends_right(scene, 3, 0);
}

std::string flipped_out(Scene& scene, std::size_t chunks) {
    scene.give_object(chunks);
    const Side& to = scene.destination;
    to.proxy().add("fault=flip-request&burstCount=2&" +
                   (chunks > 1 ? "skip=1&" + to.chunks() : "method=PUT"));
    return ends_right(scene, 2, 2);
}

std::string flipped_in(Scene& scene, std::size_t chunks) {
    scene.give_object(chunks);
    if (!scene.source.is_s3() && chunks > 1) {
        // An MD5 cannot be checked across chunks. A blob has a CRC-64 only if Holdfast wrote it.
        Scene writer(scene.servers, "disk>az");
        writer.give_object(chunks);
        scene.source.put("object", "");
        finish(*writer.start_with({writer.source.location("object"), scene.source.location("object")}));
    }
    scene.source.proxy().add(
        fmt::format("fault=flip-reply&burstCount=1&skip={}&{}", chunks / 2, scene.source.reads("object")));
    return ends_right(scene, 1, chunks);
}

std::string always_flipped_in(Scene& scene) {
    scene.give_object(2);
    scene.source.proxy().add("fault=flip-reply&" + scene.source.reads("object"));
    finish(*scene.start("object", "object", {"--chunk-size", "5MiB", "--attempts", "2"}), 1);
    scene.expected.clear();
    scene.expect_copied();
    return scene.expect_faults(2) + "; exit 1, and nothing is written";
}

std::string connections_cut(Scene& scene) {
    scene.give_object(4);
    scene.source.proxy().add("fault=cut-reply&skip=1&burstCount=2&" + scene.source.reads("object"));
    scene.destination.proxy().add("fault=cut-request&skip=1&burstCount=2&" + scene.destination.chunks());
    return ends_right(scene, 4, 4);
}

/// First an unbroken run of refusals, and then a quarter of all requests, on both sides.
std::string storm(Scene& scene, int status) {
    scene.give_tree();
    for (const Side* side : {&scene.source, &scene.destination}) {
        if (side->is_cloud()) {
            side->proxy().add(fmt::format("statusCode={}&skip=6&burstCount=25", status));
            side->proxy().add(fmt::format("statusCode={}&errorRate=0.25", status));
        }
    }
    finish(*scene.start("", "", {"--chunk-size", "5MiB"}));
    scene.expect_copied();
    const std::uint64_t requests = scene.last_proxy().stats().requests;
    return fmt::format("{}; {} of {} requests passed on the last hop", scene.expect_faults(26),
                       requests - scene.last_proxy().stats().faults, requests);
}

std::string destination_restarted(Scene& scene) {
    scene.give_object(5);
    const Side& to = scene.destination;
    const Running copy = scene.start_and_hold_after(2);
    // Azurite would forget the container itself if it were killed.
    to.is_s3() ? to.server().kill() : to.server().stop();
    const std::uint64_t before = to.proxy().stats().requests;
    to.proxy().clear();
    const auto tries = [&] { return to.proxy().stats().requests - before; };
    std::string complaint;
    try {
        await(*copy, "it to meet the outage", [&] { return tries() >= 3; });
    } catch (const std::exception& error) {
        complaint = error.what();
    }
    const std::uint64_t refused = tries();
    to.server().restart();
    require(complaint.empty(), complaint);
    finish(*copy);
    scene.expect_copied();
    const std::uint64_t again = to.proxy().stats().request_bytes - scene.expected["object"].size();
    require(again < 2 * chunk_bytes, "it sent the staged chunks again");
    return fmt::format("{} requests met the outage; {:.1f} MiB sent again", refused, in_mebibytes(again));
}

/// MinIO's keys come from a `credential_process`, and the proxy plays their expiry.
std::string credential_expires(Scene& scene) {
    scene.give_object(4);
    testing::Environment& variables = scene.environment;
    const std::string secret = variables["AWS_SECRET_ACCESS_KEY"];
    scene.folder.write("keys", fmt::format(R"({{"Version":1,"AccessKeyId":"{}","SecretAccessKey":"{}"}})",
                                           variables["AWS_ACCESS_KEY_ID"], secret));
    scene.folder.write("config", "[default]\ncredential_process = echo >> ../asked; cat ../keys\n");
    variables["AWS_ACCESS_KEY_ID"] = variables["AWS_SECRET_ACCESS_KEY"] = "";
    variables["AWS_CONFIG_FILE"] = scene.folder / "config";
    scene.last_proxy().add(fmt::format("statusCode=400&skip=2&burstCount=2&{}&{}", s3_error("ExpiredToken"),
                                       scene.last_chunks()));
    const testing::ProcessEnd end =
        finish(*scene.start("object", "object", {"--chunk-size", "5MiB", "-j", "1", "--attempts", "1"}));
    scene.expect_copied();
    const std::size_t asked = scene.folder.read("asked").size();
    require(asked >= 2, "the credential was not renewed");
    const std::string kept =
        end.out + end.err + scene.folder.read("store.db") + scene.folder.read("store.db-wal");
    require(kept.find(secret) == std::string::npos, "the secret is in the store or the output");
    return fmt::format("{}; fetched {} times, with one attempt allowed; no secret kept",
                       scene.expect_faults(2), asked);
}

}  // namespace

std::vector<Row> fault_rows() {
    const auto with = [](auto run, auto argument) {
        return [=](Scene& scene) { return run(scene, argument); };
    };
    constexpr std::string_view from_clouds = "s3>az s3>disk az>s3";
    return {
        {"the commit's reply lost", routes_to_clouds, commit_reply_lost},
        {"a small object's reply lost", routes_to_clouds, small_reply_lost},
        {"the commit's reply lost, then overwritten", routes_to_clouds, late_commit},
        {"200 with an error in its body", "disk>s3 az>s3", error_within_200},
        {"byte flipped on the way out, large", routes_to_clouds, with(flipped_out, 3U)},
        {"byte flipped on the way out, small", routes_to_clouds, with(flipped_out, 1U)},
        {"byte flipped on the way in, large", from_clouds, with(flipped_in, 3U)},
        {"byte flipped on the way in, small", from_clouds, with(flipped_in, 1U)},
        {"byte flipped on every way in", "s3>s3 s3>disk", always_flipped_in},
        {"connections cut within chunks", "s3>az az>s3", connections_cut},
        {"storm of 429", routes_to_clouds, with(storm, 429)},
        {"storm of 500", routes_to_clouds, with(storm, 500)},
        {"storm of 503", routes_to_clouds, with(storm, 503)},
        {"destination restarted", routes_to_clouds, destination_restarted},
        {"credential expires within an object", "disk>s3 s3>disk", credential_expires},
    };
}

}  // namespace holdfast::bench::copy
