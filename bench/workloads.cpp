// Both stores beside BullMQ, on the workloads of workloads/rows.hpp, with events on.
//
// WORKLOAD_ROWS=REGEX picks rows, and WORKLOAD_STORES=redis|embedded one store. WORKLOAD_PERCENT scales the
// counts, and WORKLOAD_ROUNDS is 3 unless set.

#include <algorithm>
#include <cstdlib>
#include <regex>

#include "bench/support/report.hpp"
#include "bench/workloads/rows.hpp"

namespace holdfast::bench {
namespace {

std::string wanted(const std::string& name, const char* otherwise) {
    const char* value = std::getenv(("WORKLOAD_" + name).c_str());  // NOLINT(concurrency-mt-unsafe)
    return value != nullptr ? value : otherwise;
}

/// One player at one size: for each phase, a score from each round.
class Series {
public:
    Series(const Row& row, Player player, int count)
        : row_(&row), player_(player), count_(count), scores_(row.phases.size()) {}

    void play_round() {
        const Arena arena(player_, row_->link);
        for (std::size_t index = 0; const Phase& phase : row_->phases) {
            const int queues = row_->jobs_per_queue > 0 ? count_ / row_->jobs_per_queue : 1;
            const Task task{phase.task, count_, phase.concurrency, queues, row_->payload};
            scores_[index++].push_back(arena.play(task, phase.processes));
        }
    }

    [[nodiscard]] double middle(std::size_t phase, double Score::* figure) const {
        std::vector<double> figures(scores_[phase].size());
        std::ranges::transform(scores_[phase], figures.begin(), figure);
        return median(figures);
    }
    [[nodiscard]] double rate(std::size_t phase) const { return count_ / middle(phase, &Score::seconds); }
    [[nodiscard]] double redis_microseconds(std::size_t phase) const {
        return 1e6 * middle(phase, &Score::redis_seconds) / count_;
    }

private:
    const Row* row_;
    Player player_;
    int count_;
    std::vector<std::vector<Score>> scores_;
};

struct Entrant {
    Player player;
    Series whole;
    Series tenth;
};

void report_phase(Report& report, const Row& row, std::size_t index, const Entrant& ours,
                  const Series& theirs) {
    const Phase& phase = row.phases[index];
    const bool redis = ours.player == Player::redis;
    const std::string what = fmt::format("{}: {}, {}", row.name, phase.task, redis ? "Redis" : "embedded");
    const double target = redis ? phase.redis_target : phase.embedded_target;
    const double floor = phase.lone_commits * ours.whole.middle(index, &Score::bare_commit_seconds);
    // Where bare commits alone would miss the target, they are the measure, and there is no target.
    const bool is_bound = floor * target * theirs.rate(index) > 1;
    report.ratio(what, ours.whole.rate(index), "BullMQ", theirs.rate(index), is_bound ? 0 : target);
    if (floor > 0) {
        Report::note("  the ratio of bare commits alone", 1 / floor / theirs.rate(index), "×");
    }
    report.at_most("  the time, in that of a tenth", 10 * ours.tenth.rate(index) / ours.whole.rate(index),
                   12);
    if (!redis) {
        return;
    }
    Report::note(fmt::format("  Redis' time for each; BullMQ {:.1f}", theirs.redis_microseconds(index)),
                 ours.whole.redis_microseconds(index), "µs");
    Report::note(
        fmt::format("  its longest call; BullMQ {:.1f}", theirs.middle(index, &Score::longest_call_ms)),
        ours.whole.middle(index, &Score::longest_call_ms), "ms");
    if (row.name == "plain") {
        const double limit = theirs.middle(index, &Score::mebibytes) / 3;
        report.at_most("  peak memory, against a third of BullMQ's",
                       ours.whole.middle(index, &Score::mebibytes), limit, "MiB");
    }
}

void compare(Report& report, const Row& row) {
    const int count = row.count / 100 * std::stoi(wanted("PERCENT", "100"));
    Series theirs(row, Player::bullmq, count);
    std::vector<Entrant> entrants;
    for (const auto& [name, player] : {std::pair{"redis", Player::redis}, {"embedded", Player::embedded}}) {
        if (wanted("STORES", name) == name && (player == Player::redis || row.link == Link::plain)) {
            entrants.push_back({player, {row, player, count}, {row, player, count / 10}});
        }
    }
    // The players take turns, so that all meet the same moods of the machine.
    const int rounds = count < 1'000'000 ? std::stoi(wanted("ROUNDS", "3")) : 1;
    for (int round = 0; round < rounds && !entrants.empty(); ++round) {
        theirs.play_round();
        for (Entrant& entrant : entrants) {
            entrant.whole.play_round();
            entrant.tenth.play_round();
        }
    }
    for (std::size_t index = 0; index < row.phases.size(); ++index) {
        for (const Entrant& entrant : entrants) {
            if (row.phases[index].redis_target > 0) {
                report_phase(report, row, index, entrant, theirs);
            }
        }
    }
}

}  // namespace
}  // namespace holdfast::bench

int main() {
    using namespace holdfast::bench;
    return measure("Jobs, beside BullMQ", [](Report& report) {
        const std::regex picked(wanted("ROWS", ""));
        for (const Row& row : all_rows()) {
            if (std::regex_search(row.name, picked)) {
                compare(report, row);
            }
        }
    });
}
