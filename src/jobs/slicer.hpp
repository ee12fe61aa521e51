#pragma once

#include "jobs/store.hpp"

namespace holdfast::detail {

/// Adds a known number of jobs, in order, in as few commits as the limits allow.
class Slicer {
public:
    Slicer(Store& store, std::uint64_t total);

    /// If `job` fills a slice or is the last, commits and returns the slice's ids; otherwise none. An error
    /// says how many jobs were stored.
    [[nodiscard]] Result<std::vector<std::string>> add(NewJob job);

private:
    Store& store_;
    std::uint64_t total_;
    std::uint64_t stored_ = 0;
    std::vector<NewJob> slice_;
    std::size_t bytes_ = 0;
};

}  // namespace holdfast::detail
