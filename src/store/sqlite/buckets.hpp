#pragma once

#include <mutex>

#include <holdfast/policy/shared_counter.hpp>

#include "store/sqlite/file.hpp"

namespace holdfast::detail::sqlite {

/// Shared rate limits. They open the file again, so that a caller's short timeout is not spent behind this
/// process's other writes.
class Buckets {
public:
    using Time = policy::SharedCounter::Time;

    explicit Buckets(const File& store) : store_(store) {}

    [[nodiscard]] Result<Time> take(std::string_view key, const policy::TokenRequest<Time>& request,
                                    Duration timeout);

private:
    const File& store_;
    std::timed_mutex mutex_;
    std::optional<File> file_;
};

}  // namespace holdfast::detail::sqlite
