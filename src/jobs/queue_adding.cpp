// The calls on Queue that add jobs.

#include <algorithm>

#include <fmt/core.h>

#include "core/try.hpp"
#include "jobs/queue_state.hpp"
#include "jobs/slicer.hpp"

namespace holdfast {
namespace {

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

}  // namespace

Result<std::string> Queue::add(JobSpec job) const {
    detail::Store* store = HOLDFAST_TRY(state_->store());
    HOLDFAST_TRY(detail::validate_job(job, state_->client.max_payload_bytes()));
    return state_->batcher.add(*store, detail::make_job(name(), std::move(job)));
}

Result<std::vector<std::string>> Queue::add_bulk(std::span<const JobSpec> jobs) const {
    detail::Store* store = HOLDFAST_TRY(state_->store());
    for (std::size_t index = 0; index < jobs.size(); ++index) {
        if (auto valid = detail::validate_job(jobs[index], state_->client.max_payload_bytes()); !valid) {
            return fail(valid.error().within(fmt::format("job {} of {}", index + 1, jobs.size())));
        }
    }
    return add_in_slices(*store, jobs.size(),
                         [&](std::size_t index) { return detail::make_job(name(), jobs[index]); });
}

Result<std::vector<std::string>> Queue::add_flow(const Flow& flow) const {
    detail::Store* store = HOLDFAST_TRY(state_->store());
    auto jobs = HOLDFAST_TRY(detail::flatten_flow(name(), flow, state_->client.max_payload_bytes()));
    return add_in_slices(*store, jobs.size(), [&](std::size_t index) { return std::move(jobs[index]); });
}

}  // namespace holdfast
