// The calls on Queue that add jobs.

#include <algorithm>

#include <fmt/core.h>

#include "core/random.hpp"
#include "core/try.hpp"
#include "jobs/options_json.hpp"
#include "jobs/queue_state.hpp"
#include "jobs/slicer.hpp"
#include "jobs/tenant_limits.hpp"

namespace holdfast {
namespace {

using detail::NewJob;

/// Adds jobs 0 to `count` - 1, as `make` gives them.
template <class Make>
Result<std::vector<std::string>> add_in_slices(detail::Store& store, std::size_t count, Make make) {
    std::vector<std::string> ids;
    ids.reserve(count);
    detail::Slicer slicer(store, count);
    for (std::size_t index = 0; index < count; ++index) {
        std::ranges::move(HOLDFAST_TRY(slicer.add(make(index))), std::back_inserter(ids));
    }
    return ids;
}

/// The mark of the stored job that has the id of this flow's root, if there is one. With it, adding a flow
/// again finds the jobs that are stored; and a new flow that reuses a root's id does not find the old one's.
Result<std::string> stored_mark(detail::Store& store, std::span<const NewJob> jobs) {
    std::size_t bytes = 0;
    for (const NewJob& job : jobs) {
        bytes += job.bytes();
    }
    // Producers that add the same flow in several commits at once must agree on a mark first.
    if (jobs.size() > limits::jobs_per_commit || bytes >= detail::bytes_per_call) {
        HOLDFAST_TRY(store.add(jobs.first(1), {}));
    }
    const auto root =
        HOLDFAST_TRY(store.get(jobs.front().queue, {&jobs.front().spec.opts.id, 1}, false)).front();
    return root ? detail::flow_mark(root->options) : "";
}

}  // namespace

Result<std::string> Queue::add(JobSpec job) const {
    detail::Store* store = HOLDFAST_TRY(state_->store());
    HOLDFAST_TRY(state_->admit(name(), job));
    const std::string tenant = job.opts.tenant;
    NewJob single = detail::make_job(name(), detail::traced(std::move(job)));
    single.single = true;
    auto id = state_->batcher.add(*store, std::move(single),
                                  std::chrono::steady_clock::now() + state_->client.timeout());
    if (id && id->empty()) {
        const auto found = store->tenants(tenant, 1);
        return fail(
            detail::backlog_error(tenant, found && !found->empty() ? found->front().cooldown : Duration{}));
    }
    return id;
}

Result<std::vector<std::string>> Queue::add_bulk(std::span<const JobSpec> jobs) const {
    detail::Store* store = HOLDFAST_TRY(state_->store());
    for (std::size_t index = 0; index < jobs.size(); ++index) {
        if (auto valid = state_->admit(name(), jobs[index]); !valid) {
            return fail(valid.error().within(fmt::format("job {} of {}", index + 1, jobs.size())));
        }
    }
    return add_in_slices(*store, jobs.size(), [&](std::size_t index) {
        const JobSpec& spec = jobs[index];
        NewJob job = detail::make_job(name(), detail::traced({.name = spec.name, .opts = spec.opts}));
        job.lent_payload = spec.data;
        return job;
    });
}

Result<std::vector<std::string>> Queue::add_flow(const Flow& flow) const {
    detail::Store* store = HOLDFAST_TRY(state_->store());
    const auto flatten = [&](const std::string& mark) { return detail::flatten_flow(*this, flow, mark); };
    const std::string fresh_mark = "flow-" + random_id().substr(0, 24);
    auto jobs = HOLDFAST_TRY(flatten(fresh_mark));
    if (!flow.job.opts.id.empty()) {
        const std::string mark = HOLDFAST_TRY(stored_mark(*store, jobs));
        if (!mark.empty() && mark != fresh_mark) {
            jobs = HOLDFAST_TRY(flatten(mark));
        }
    }
    return add_in_slices(*store, jobs.size(), [&](std::size_t index) { return std::move(jobs[index]); });
}

}  // namespace holdfast
