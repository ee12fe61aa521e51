// The program's start-up, `add --from` and `work` on both stores, beside Node scripts that use BullMQ.
// An argument names one part: start, add, work or post.

#include <map>

#include <holdfast/http/client.hpp>
#include <holdfast/http/server.hpp>

#include "bench/support/script.hpp"
#include "support/redis_server.hpp"

namespace holdfast::bench {
namespace {

/// Empty stores.
struct Stage {
    testing::TempFolder folder;
    testing::RedisServer redis;
    /// By the store's name: how a script calls the program.
    std::map<std::string, std::string> programs{{"SQLite", holdfast_on(folder / "store.db")},
                                                {"Redis", holdfast_on(redis.url())}};
    std::string peer = bullmq_on(redis.port(), "theirs");

    /// The path of a file with so many payloads of 100 bytes.
    [[nodiscard]] std::string payloads(int count) const {
        std::string lines;
        for (int number = 0; number < count; ++number) {
            lines += fmt::format("{{\"pad\":\"{:090}\"}}\n", number);
        }
        folder.write(std::to_string(count), lines);
        return folder / std::to_string(count);
    }
};

std::string repeated(int times, std::string_view command) {
    return fmt::format("for step in {{1..{}}}; do {}; done", times, command);
}

void time_start(Report& report) {
    constexpr int calls = 50;
    constexpr int peer_calls = 4;
    const Stage stage;
    const auto peer_rate = [&](std::string_view task, std::string_view expected) {
        return peer_calls /
               script_seconds(repeated(peer_calls, fmt::format("{} {}", stage.peer, task)), expected);
    };
    const double their_adds = peer_rate("add {}", "4");
    const double their_counts = peer_rate("status", R"("waiting":4)");
    const double their_checkpoints = peer_rate("checkpoint 1 $step", "");
    report.ratio("--version", calls / script_seconds(repeated(calls, "holdfast --version"), "holdfast"),
                 "loading BullMQ",
                 peer_calls / script_seconds(repeated(peer_calls, R"(node -e 'require("bullmq")')"), ""), 2);
    for (const auto& [store, program] : stage.programs) {
        const auto rate = [&](const std::string& script, const std::string& expected) {
            return calls / script_seconds(script, expected);
        };
        const std::string last = std::to_string(calls);
        report.ratio(store + ": add --data", rate(repeated(calls, program + " add q --data {}"), last),
                     "BullMQ", their_adds, 2);
        report.ratio(store + ": status", rate(repeated(calls, program + " status q"), last), "BullMQ",
                     their_counts, 2);
        script_seconds(program + " add steps --data {}", "1");
        const double checkpoints = rate(fmt::format("{} work steps --until-empty -- bash -ec '{}'", program,
                                                    repeated(calls, "holdfast checkpoint $step")),
                                        "");
        script_seconds(program + " show steps 1 --json", fmt::format(R"("checkpoint":"{}")", calls));
        report.ratio(store + ": checkpoint, in a job", checkpoints, "BullMQ", their_checkpoints, 2);
    }
}

void time_adding(Report& report) {
    constexpr int lines = 100'000;
    const Stage stage;
    const auto seconds = [&](const std::string& command, int count) {
        return script_seconds(fmt::format("{} '{}' | wc -l", command, stage.payloads(count)),
                              std::to_string(count));
    };
    const double theirs = seconds(stage.peer + " add-from", lines);
    for (const auto& [store, program] : stage.programs) {
        const double tenth = seconds(program + " add few --from", lines / 10);
        const double ours = seconds(program + " add many --from", lines);
        report.ratio(store + ": add --from, 100,000 lines", lines / ours, "BullMQ", lines / theirs, 2);
        report.at_most("  its time, over that of a tenth as many", ours / tenth, 12);
    }
}

/// `our_handler` ends a `holdfast work`, and the peer's `task` gets `target`.
void time_worker(Report& report, int jobs, int concurrency, const std::string& our_handler,
                 std::string_view task, std::string_view target) {
    const Stage stage;
    const std::string file = stage.payloads(jobs);
    script_seconds(fmt::format("{} add theirs --from '{}'", stage.programs.at("Redis"), file), "");
    const double theirs =
        script_seconds(fmt::format("{} {} {} {}", stage.peer, task, concurrency, target), "");
    for (const auto& [store, program] : stage.programs) {
        script_seconds(fmt::format("{} add q --from '{}'", program, file), "");
        const double ours = script_seconds(
            fmt::format("{} work q --until-empty -j {} {} {}", program, concurrency, our_handler, target),
            "");
        script_seconds(program + " status q --json", fmt::format(R"("completed":{})", jobs));
        report.ratio(fmt::format("{}: {} jobs, work -j {} {}", store, jobs, concurrency, our_handler),
                     jobs / ours, "BullMQ", jobs / theirs, 2);
    }
}

void time_commands(Report& report) {
    time_worker(report, 1500, 8, "--", "work", "cat");
}

void time_posts(Report& report) {
    const auto answer = [](const http::Incoming& /*request*/) { return http::Response{.body = "true"}; };
    const http::Server server = http::Server::start({}, http::buffered(answer)).value();
    time_worker(report, 5000, 1, "--post", "post", server.url());
    const http::Client client = http::Client::create({.proxy = ""}).value();
    const double bare = seconds_for([&] {
        for (int post = 0; post < 2000; ++post) {
            std::ignore = client.send({.method = "POST", .url = server.url(), .body = "{}"}).value();
        }
    });
    Report::note("  one post at a time, with no store", 2000 / bare, "a second");
    time_worker(report, 20'000, 50, "--post", "post", server.url());
}

}  // namespace
}  // namespace holdfast::bench

int main(int count, char** words) {
    using namespace holdfast::bench;
    return measure("The program, with each process's start counted", [&](Report& report) {
        for (const auto& [name, time_part] :
             {std::pair("start", &time_start), std::pair("add", &time_adding),
              std::pair("work", &time_commands), std::pair("post", &time_posts)}) {
            if (count < 2 || std::string_view(words[1]) == name) {
                time_part(report);
            }
        }
    });
}
