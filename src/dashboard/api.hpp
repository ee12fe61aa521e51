#pragma once

#include <holdfast/http/server.hpp>

#include "dashboard/sampler.hpp"

namespace holdfast::dashboard {

/// Answers a request under /api/ whose sender has been let in.
[[nodiscard]] http::Response answer_api(const Client& client, const Sampler& sampler, bool read_only,
                                        const http::Incoming& request);

}  // namespace holdfast::dashboard
