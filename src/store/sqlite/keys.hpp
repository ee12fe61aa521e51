#pragma once

// Several facts packed into one integer, so that the hot path keeps one index up to date and no more.

#include <cstdint>

#include <holdfast/jobs/records.hpp>

namespace holdfast::detail::sqlite {

using QueueId = std::int64_t;
/// Zero stands for no tenant.
using TenantId = std::int64_t;

/// A job, or a batch of events: its queue, and then its number there. A job with no custom id has that number
/// as its id, and so is found without an index.
using Key = std::int64_t;

/// Where a job is: its queue, its state, and then, if it is waiting, whether it has a tenant and its
/// priority.
using List = std::int64_t;

inline constexpr int number_bits = 44;
inline constexpr std::int64_t last_number = (std::int64_t{1} << number_bits) - 1;
inline constexpr QueueId last_queue = (QueueId{1} << (63 - number_bits)) - 1;
inline constexpr int priority_bits = 22;
inline constexpr std::uint32_t tenant_bit = 1U << (priority_bits - 1);
inline constexpr int state_bits = 3;

constexpr Key key_of(QueueId queue, std::int64_t number) {
    return (queue << number_bits) | number;
}

constexpr QueueId queue_of(Key key) {
    return key >> number_bits;
}

constexpr std::int64_t number_of(Key key) {
    return key & last_number;
}

constexpr List list_of(QueueId queue, JobState state, std::uint32_t priority = 0) {
    return (((queue << state_bits) | static_cast<List>(state)) << priority_bits) | priority;
}

/// The last list that belongs to `state`.
constexpr List last_list_of(QueueId queue, JobState state) {
    return list_of(queue, state, (1U << priority_bits) - 1);
}

constexpr JobState state_of(List list) {
    return static_cast<JobState>((list >> priority_bits) & ((1 << state_bits) - 1));
}

}  // namespace holdfast::detail::sqlite
