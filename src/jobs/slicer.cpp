#include "jobs/slicer.hpp"

#include <fmt/core.h>

#include <holdfast/jobs/limits.hpp>

namespace holdfast::detail {

Slicer::Slicer(Store& store, std::uint64_t total) : store_(store), total_(total) {
    slice_.reserve(std::min(total, limits::jobs_per_commit));
}

Result<std::vector<std::string>> Slicer::add(NewJob job) {
    bytes_ += slice_.emplace_back(std::move(job)).bytes();
    if (stored_ + slice_.size() < total_ && slice_.size() < limits::jobs_per_commit &&
        bytes_ < bytes_per_call) {
        return {};
    }
    auto ids = store_.add(slice_, {});
    if (!ids) {
        if (ids.error().code == ErrorCode::rate_limited && slice_.size() > 1) {
            // Waiting is of no use if the slice is larger than the whole quota.
            ids.error().message += fmt::format(", or with fewer than {} jobs at once", slice_.size());
        }
        const bool unsure = ids.error().kind == ErrorKind::unknown_outcome;
        return fail(ids.error().within(
            fmt::format("stored the first {} of {} jobs{}", stored_, total_,
                        unsure ? fmt::format(", and perhaps the next {}", slice_.size()) : "")));
    }
    stored_ += slice_.size();
    slice_.clear();
    bytes_ = 0;
    return ids;
}

}  // namespace holdfast::detail
