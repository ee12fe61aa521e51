#pragma once

#include <holdfast/policy/adaptive_limit.hpp>

#include "core/mutex.hpp"

namespace holdfast::transfer {

/// An adaptive limit that callers wait for. Thread-safe.
class Gate {
public:
    Gate(std::string_view name, std::uint32_t most, Metrics& metrics);

    /// Runs `call` once the limit has room, and learns from how it went.
    [[nodiscard]] Result<> pass(const std::function<Result<>()>& call, const std::stop_token& stop);

private:
    [[nodiscard]] Result<policy::AdaptiveLimit::Permit> enter(const std::stop_token& stop);

    const policy::AdaptiveLimit limit_;
    Mutex mutex_;
    Condition room_;
};

}  // namespace holdfast::transfer
