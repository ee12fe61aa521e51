#pragma once

#include <holdfast/core/log.hpp>
#include <holdfast/core/result.hpp>

#include "core/wait.hpp"

namespace holdfast::detail {

/// Repeats `read`, which returns a Result, for as long as the store is away, or until `stop`.
template <class Read>
[[nodiscard]] auto through_outages(const std::stop_token& stop, Read read) {
    for (bool first = true;; first = false) {
        auto outcome = read();
        if (outcome || outcome.error().kind != ErrorKind::transient ||
            !sleep_unless_stopped(Duration{200}, stop)) {
            return outcome;
        }
        if (first) {
            log(LogLevel::warning, "waiting for the store", {{"reason", outcome.error().message}});
        }
    }
}

}  // namespace holdfast::detail
