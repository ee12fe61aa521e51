#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace holdfast::testing {

/// What a soak's producers and handlers said, and what it shows about the guarantees. It never asks the
/// store.
///
/// A line is `WHAT ACTOR WORK DETAIL`. WORK names a piece of work by its payload, whatever job carries it.
///
///     adding            the producer is about to add it
///     added             its add was acknowledged
///     refused           its add failed, and said that nothing was stored
///     started JOB-ID    a handler began
///     ending            a handler is about to return something other than a result
///     saved STEP        a checkpoint was acknowledged, together with the follow-up WORK/STEP
///     receipt JOB-ID    the follow-up that its result brought has run
///     early             a parent ran before its children were done
class History {
public:
    struct Verdict {
        std::size_t acknowledged = 0;
        std::size_t runs = 0;
        /// Acknowledged, or begun, and never completed.
        std::size_t lost = 0;
        /// Carried by two jobs, completed twice, or with one step saved twice.
        std::size_t doubled = 0;
        /// Run although its add was refused, or before its children.
        std::size_t wrongly_run = 0;
        /// Runs that were cut short, and how many of them no fault of their own process accounts for.
        std::size_t repeats = 0;
        std::size_t unexplained_repeats = 0;
    };

    void record(std::string_view line);
    /// A fault has hit this actor, and may cost so many runs.
    void excuse(const std::string& actor, std::size_t runs) { excused_[actor] += runs; }
    [[nodiscard]] Verdict judge() const;

private:
    struct Work {
        bool acknowledged = false;
        bool refused = false;
        bool early = false;
        bool doubled = false;
        std::string job;
        std::string receipt;
        std::set<std::string> steps;
        /// For each actor: its runs that did not end in a wait or a failure.
        std::map<std::string, std::size_t> open_runs;
        /// Whose result was stored.
        std::string finisher;
    };

    std::map<std::string, Work> work_;
    std::map<std::string, std::size_t> excused_;
    std::size_t runs_ = 0;
};

}  // namespace holdfast::testing
