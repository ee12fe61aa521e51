#pragma once

#include <holdfast/jobs/client.hpp>

#include "jobs/store.hpp"
#include "store/redis/url.hpp"

namespace holdfast::detail::redis {

/// The store for many machines, in BullMQ's format. Opening it fails if a server refuses the settings, but
/// not if none can be reached: that is an outage like any other.
[[nodiscard]] Result<std::unique_ptr<Store>> open_store(Settings settings, const ClientOptions& options);

}  // namespace holdfast::detail::redis
