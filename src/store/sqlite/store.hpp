#pragma once

#include <holdfast/jobs/client.hpp>

#include "jobs/store.hpp"

namespace holdfast::detail::sqlite {

/// The embedded store: one database file, which any number of processes on this machine may share.
[[nodiscard]] Result<std::unique_ptr<Store>> open_store(const std::string& path,
                                                        const ClientOptions& options);

}  // namespace holdfast::detail::sqlite
