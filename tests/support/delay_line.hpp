#pragma once

#include <chrono>
#include <memory>

#include "http/listener.hpp"

namespace holdfast::testing {

/// A TCP proxy that makes a server on loopback seem far away. Connecting and every reply take `round_trip`
/// longer, and bytes that follow each other do not wait for each other, so throughput is not limited.
class DelayLine {
public:
    DelayLine(int upstream_port, std::chrono::microseconds round_trip);

    [[nodiscard]] int port() const { return listener_->address().port; }

private:
    std::unique_ptr<http::Listener> listener_;
};

}  // namespace holdfast::testing
