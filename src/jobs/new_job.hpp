#pragma once

#include <optional>
#include <string>
#include <vector>

#include <holdfast/jobs/queue.hpp>
#include <holdfast/jobs/schedule.hpp>
#include <holdfast/jobs/spec.hpp>

namespace holdfast::detail {

/// A valid job, as a store takes it.
struct NewJob {
    std::string queue{};
    JobSpec spec{};
    /// `spec.opts`, as `encode_options` writes them.
    std::string options{};
    std::optional<JobRef> parent{};
    /// It starts in `waiting_children` and is open: it stays there at least until its last child is added.
    bool opens = false;
    /// It is its parent's last child.
    bool closes_parent = false;
    /// It only shares its commit with the others, so it can be refused without them.
    bool single = false;

    /// If set, it stands in for `spec.data`, and its owner keeps it until the job is stored.
    std::string_view lent_payload{};

    [[nodiscard]] std::string_view payload() const { return lent_payload.empty() ? spec.data : lent_payload; }
    /// About how much a store must take in.
    [[nodiscard]] std::size_t bytes() const { return payload().size() + options.size(); }
};

/// The most bytes of jobs that are gathered for one commit or one reply, unless a single one is larger.
inline constexpr std::size_t bytes_per_call = std::size_t{32} << 20;

[[nodiscard]] Result<> validate_job(const JobSpec& spec, std::size_t max_payload_bytes);
[[nodiscard]] Result<> validate_child(const JobSpec& spec);
[[nodiscard]] Result<> validate_retention(const Retention& retention);

/// `spec` must be valid.
[[nodiscard]] NewJob make_job(std::string queue, JobSpec spec, std::optional<JobRef> parent = {});

/// `spec` with the trace of its cause, unless it has its own.
[[nodiscard]] JobSpec traced(JobSpec spec, const Trace& cause = current_trace());

/// For a child whose id names a job that has another parent.
[[nodiscard]] Error child_taken_error(const NewJob& child);

/// The jobs of a flow, each parent before its children. Those that have no id get one that is made from
/// `mark`.
[[nodiscard]] Result<std::vector<NewJob>> flatten_flow(const Queue& queue, const Flow& flow,
                                                       const std::string& mark);

}  // namespace holdfast::detail
