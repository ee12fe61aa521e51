#pragma once

// The workloads, and their targets.

#include <fmt/core.h>

#include "bench/workloads/arena.hpp"

namespace holdfast::bench {

struct Phase {
    std::string task{};
    int concurrency = 1;
    /// Ratios to BullMQ's rate. With zero for Redis, the phase only prepares the next.
    double redis_target = 2;
    double embedded_target = 2;
    int processes = 0;
    /// How many commits each job must wait for in turn, with nothing else going on.
    int lone_commits = 0;
};

struct Row {
    std::string name{};
    int count = 0;
    std::vector<Phase> phases{};
    std::string payload = Task{}.payload;
    /// With zero there is one queue.
    int jobs_per_queue = 0;
    Link link = Link::plain;
};

/// A list of records, of about that many bytes.
inline std::string records_of(std::size_t bytes) {
    std::string text = "[";
    for (int id = 1; text.size() < bytes; ++id) {
        text += fmt::format(
            R"({{"id":{0},"sku":"item-{0}","note":"a \"fragile\" café set","price":{0}.25}},)", id);
    }
    text.back() = ']';
    return text;
}

inline std::vector<Row> all_rows() {
    const Phase add{.task = "add"};
    const Phase fill{.task = "add", .redis_target = 0};
    const auto at = [](std::string task, int concurrency) {
        return Phase{.task = std::move(task), .concurrency = concurrency};
    };
    const auto alone = [](std::string task, int commits = 1) {
        return Phase{.task = std::move(task), .lone_commits = commits};
    };
    const auto added = [&](const std::string& how) {
        return std::vector{at("add-" + how, 1), at("work", 100)};
    };
    const auto crowd = [&](int processes) {
        return std::vector{fill, Phase{.task = "work-on-cue", .concurrency = 100, .processes = processes}};
    };
    std::vector<Row> rows{
        {"plain", 100'000, {{"add", 1, 4, 5}, {"work", 100, 3, 5}}},
        {"coroutines", 50'000, {fill, at("work-async", 100)}},
        {"one at a time", 10'000, {alone("add-singly"), alone("work")}},
        {"32 producers", 64'000, {{"add-singly", 32, 3}}},
        {"concurrency 8", 20'000, {fill, at("work", 8)}},
        {"10 B", 30'000, {add, at("work", 100)}, R"({"n":1234})"},
        {"10 KiB", 10'000, {add, at("work", 100)}, records_of(10 << 10)},
        {"1 MiB", 200, {add, at("work", 100)}, records_of(1 << 20)},
        {"10 KiB results", 10'000, {fill, at("echo", 100)}, records_of(10 << 10)},
        {"own results", 50'000, {fill, at("name-itself", 100)}},
        {"own ids", 30'000, added("named")},
        {"priorities", 30'000, added("prioritized")},
        {"deduplication", 30'000, added("deduplicated")},
        {"keep the last 1,000", 30'000, added("forgotten")},
        {"delayed", 1'000'000, added("delayed")},
        {"one retry", 10'000, added("retried")},
        {"retry storm", 3000, added("stormy")},
        {"flows of 100", 30'000, added("flows")},
        {"one parent", 100'000, added("family")},
        {"chain", 1000, {at("add-chain", 1), {.task = "work", .concurrency = 100, .lone_commits = 1}}},
        {"checkpoints", 5000, {fill, at("step", 100)}},
        {"checkpoints in coroutines", 5000, {fill, at("step-async", 100)}},
        {"checkpoints, one at a time", 1000, {fill, alone("step", 11)}},
        {"follow-ups", 20'000, {fill, at("follow-up", 100)}},
        {"batches of 50", 30'000, {fill, at("work-batched", 100)}},
        {"queue limits", 30'000, {fill, at("work-limited", 100)}},
        {"events", 4000, {fill, at("read-events", 1)}},
        {"progress and log", 20'000, {fill, at("report", 100)}},
        {"add and wait", 2000, {alone("ask", 3)}},
        {"add and wait, 32 callers", 10'000, {at("ask", 32)}},
        {"schedules", 1000, {alone("add-schedules")}},
        {"1,000 queues", 50'000, {add, at("work", 1000)}, Task{}.payload, 50},
        {"1 process", 50'000, crowd(1)},
        {"2 processes", 50'000, crowd(2)},
        {"8 processes", 50'000, crowd(8)},
        {"by id", 10'000, {fill, at("get", 1), alone("remove")}},
        {"dead letters", 20'000, {fill, at("fail", 100), at("retry-all", 1), at("destroy", 1)}},
    };
    for (const auto& [name, link] :
         {std::pair{"TLS", Link::tls}, {"appendfsync always", Link::synced}, {"2 ms away", Link::distant}}) {
        rows.push_back({.name = name, .count = 30'000, .phases = {add, at("work", 100)}, .link = link});
        rows.push_back({.name = fmt::format("{}, one at a time", name),
                        .count = link == Link::distant ? 300 : 3000,
                        .phases = {alone("add-singly"), alone("work")},
                        .link = link});
    }
    return rows;
}

}  // namespace holdfast::bench
