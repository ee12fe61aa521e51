#include "bench/drills/copy/scene.hpp"

#include <cstring>
#include <random>

#include <fmt/core.h>

#include "core/text.hpp"
#include "support/eventually.hpp"

namespace holdfast::bench::copy {
namespace {

constexpr Duration longest_run = std::chrono::minutes{10};

std::string last_words(std::string_view text) {
    return printable(text.substr(text.size() - std::min<std::size_t>(text.size(), 600)), 600);
}

}  // namespace

std::string noise(std::size_t size, std::uint64_t seed) {
    std::mt19937_64 random(seed);
    std::string bytes(size + sizeof seed, '\0');
    for (std::size_t place = 0; place < size; place += sizeof seed) {
        const std::uint64_t word = random();
        std::memcpy(&bytes[place], &word, sizeof word);
    }
    bytes.resize(size);
    return bytes;
}

std::size_t scaled(std::size_t full) {
    const auto scale = parse_number<double>(environment_variable("HOLDFAST_DRILL_SCALE").value_or("1"));
    require(scale > 0 && scale <= 1, "HOLDFAST_DRILL_SCALE must be above 0, and at most 1");
    return static_cast<std::size_t>(static_cast<double>(full) * *scale);
}

double in_mebibytes(std::uint64_t bytes) {
    return static_cast<double>(bytes) / (1 << 20);
}

void await(testing::Process& process, std::string_view what, const std::function<bool()>& condition) {
    std::ignore =
        testing::eventually([&] { return condition() || !process.running(); }, std::chrono::minutes{1});
    require(process.running() && condition(),
            fmt::format("waited in vain for {}: {}", what, last_words(process.err())));
}

void await_faults(testing::Process& process, const Proxy& proxy, std::uint64_t count) {
    await(process, fmt::format("{} faults to fire", count), [&] { return proxy.stats().faults >= count; });
}

double peak_memory(testing::Process& process, const std::function<void()>& meanwhile) {
    // Not `ru_maxrss`, which would count the drill's own memory from before the exec.
    double peak = 0;
    const auto has_ended = [&] {
        const std::string status = testing::read_file(fmt::format("/proc/{}/status", process.pid()));
        if (const auto found = status.find("VmHWM:"); found != std::string::npos) {
            peak = std::stod(status.substr(found + 6)) / 1024;
        }
        meanwhile();
        return !process.running();
    };
    require(testing::eventually(has_ended, longest_run) && peak > 0, "its memory could not be measured");
    return peak;
}

testing::ProcessEnd finish(testing::Process& process, int status) {
    testing::ProcessEnd end = process.wait(std::chrono::minutes{1});
    require(end.status == status, fmt::format("it exited with {}: {}", end.status, last_words(end.err)));
    return end;
}

testing::ObjectServer* Servers::of(std::string_view kind) {
    if (kind == "s3") {
        return minio ? &*minio : &minio.emplace();
    }
    if (kind == "az") {
        return azurite ? &*azurite : &azurite.emplace();
    }
    return nullptr;
}

Scene::Scene(Servers& all, std::string_view kinds)
    : servers(all),
      route(kinds),
      source(all.of(split(kinds, '>').front())),
      destination(all.of(split(kinds, '>').back())),
      environment{{"HOLDFAST_STORE", folder / "store.db"}, {"AWS_EC2_METADATA_DISABLED", "true"}} {
    for (const Side* side : {&source, &destination}) {
        if (side->is_cloud()) {
            environment.merge(side->server().environment(side->proxy().url()));
        }
    }
}

void Scene::give(const std::string& key, std::string bytes) {
    source.put(key, bytes);
    expected[key] = std::move(bytes);
}

void Scene::give_object(std::size_t chunks, std::uint64_t seed) {
    give("object", noise(((chunks - 1) * chunk_bytes) + 1'000'003, seed));
}

void Scene::give_tree() {
    give_object(6);
    for (std::size_t number = 0; number < 24; ++number) {
        give(fmt::format("small-{}", number), noise(number * 1001, number + 100));
    }
}

Running Scene::start_with(Words command) {
    command.insert(command.begin(), {HOLDFAST_BINARY_DIR "/bin/holdfast", "copy"});
    for (const auto& [side, option] :
         {std::pair(&source, "--src-endpoint"), {&destination, "--dst-endpoint"}}) {
        if (side->is_cloud()) {
            command.insert(command.end(), {option, side->endpoint()});
        }
    }
    const std::string place = folder / fmt::format("run-{}", ++runs_);
    std::filesystem::create_directory(place);
    return std::make_unique<testing::Process>(
        std::move(command), testing::ProcessOptions{.folder = place, .environment = environment});
}

Running Scene::start(const std::string& from, const std::string& to, Words options) {
    options.insert(options.begin(), {source.location(from), destination.location(to)});
    return start_with(std::move(options));
}

Running Scene::start(const std::string& key, int at_once) {
    return start(key, key, {"--chunk-size", "5MiB", "-j", std::to_string(at_once)});
}

const Proxy& Scene::last_proxy() const {
    return destination.is_cloud() ? destination.proxy() : source.proxy();
}

std::string Scene::last_chunks() const {
    return destination.is_cloud() ? destination.chunks() : source.reads("object");
}

Running Scene::start_and_hold_after(int chunks) {
    last_proxy().add(fmt::format("fault=black-hole&skip={}&{}", chunks, last_chunks()));
    Running copy = start();
    await_faults(*copy, last_proxy(), 1);
    return copy;
}

void Scene::expect_copied() const {
    for (const auto& [key, bytes] : expected) {
        require(destination.holds(key, bytes),
                key + (destination.has(key) ? " has WRONG BYTES" : " is missing"));
    }
    require(destination.count_entries() == expected.size(), "an open upload or a stray file is left");
}

void Scene::expect_nothing_partial() const {
    for (const auto& [key, bytes] : expected) {
        require(!destination.has(key) || destination.holds(key, bytes),
                key + " can be seen, with WRONG BYTES");
    }
}

std::uint64_t Scene::moved_again() const {
    std::uint64_t needed = 0;
    for (const auto& [key, bytes] : expected) {
        needed += bytes.size();
    }
    const std::uint64_t moved =
        std::max(source.is_cloud() ? source.proxy().stats().reply_bytes : 0,
                 destination.is_cloud() ? destination.proxy().stats().request_bytes : 0);
    require(moved >= needed, "the bytes did not pass through the proxy");
    return moved - needed;
}

std::string Scene::expect_rework_within(std::size_t chunks) const {
    constexpr std::size_t for_listings = 256 << 10;
    const std::uint64_t again = moved_again();
    std::string figure = fmt::format("{:.1f} MiB moved again (at most {})", in_mebibytes(again), 5 * chunks);
    require(again <= (chunks * chunk_bytes) + for_listings, figure);
    return figure;
}

std::string Scene::expect_faults(std::uint64_t least) const {
    std::uint64_t faults = 0;
    for (const Side* side : {&source, &destination}) {
        faults += side->is_cloud() ? side->proxy().stats().faults : 0;
    }
    std::string figure = fmt::format("{} fired", faults);
    require(faults >= least, "too few faults: " + figure);
    return figure;
}

}  // namespace holdfast::bench::copy
