#include "soak/history.hpp"

#include "core/text.hpp"

namespace holdfast::testing {

void History::record(std::string_view line) {
    const auto words = split(line, ' ');
    const std::string_view what = words.at(0);
    const std::string actor(words.at(1));
    const std::string detail(words.at(3));
    Work& work = work_[std::string(words.at(2))];
    const auto set_once = [&](std::string& field) {
        work.doubled = work.doubled || (!field.empty() && field != detail);
        field = detail;
    };
    work.acknowledged = work.acknowledged || what == "added";
    work.refused = work.refused || what == "refused";
    work.early = work.early || what == "early";
    if (what == "started") {
        set_once(work.job);
        ++work.open_runs[actor];
        ++runs_;
    } else if (what == "ending") {
        --work.open_runs[actor];
    } else if (what == "saved") {
        work.doubled = !work.steps.insert(detail).second || work.doubled;
        work_[std::string(words.at(2)) + "/" + detail].acknowledged = true;
    } else if (what == "receipt") {
        set_once(work.receipt);
        work.finisher = actor;
    }
}

History::Verdict History::judge() const {
    Verdict verdict{.runs = runs_};
    std::map<std::string, std::size_t> repeats;
    for (const auto& [name, work] : work_) {
        verdict.acknowledged += work.acknowledged ? 1U : 0U;
        verdict.lost += (work.acknowledged || !work.job.empty()) && work.receipt.empty() ? 1U : 0U;
        verdict.doubled += work.doubled ? 1U : 0U;
        verdict.wrongly_run += work.early || (work.refused && !work.job.empty()) ? 1U : 0U;
        for (const auto& [actor, runs] : work.open_runs) {
            repeats[actor] += runs - (actor == work.finisher ? 1 : 0);
        }
    }
    for (const auto& [actor, runs] : repeats) {
        verdict.repeats += runs;
        verdict.unexplained_repeats +=
            runs - std::min(runs, excused_.contains(actor) ? excused_.at(actor) : 0);
    }
    return verdict;
}

}  // namespace holdfast::testing
