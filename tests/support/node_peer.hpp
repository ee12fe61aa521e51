#pragma once

#include <stdexcept>

#include "support/process.hpp"

namespace holdfast::testing {

/// Real BullMQ, running a script: see tests/redis/node/peer.mjs for what that can use.
class NodePeer {
public:
    /// `package` is "bullmq", which is version 6, or "bullmq5".
    NodePeer(const std::string& package, int port, const std::string& script)
        : process({"node", std::string(HOLDFAST_SOURCE_DIR) + "/tests/redis/node/peer.mjs", package,
                   std::to_string(port), script},
                  {.folder = HOLDFAST_SOURCE_DIR "/build/node"}) {}

    [[nodiscard]] bool has_signalled(std::string_view text) const {
        return process.err().find(text) != std::string::npos;
    }

    /// The JSON of what the script returns. Throws if it fails.
    std::string result() {
        const ProcessEnd end = process.wait();
        if (end.status != 0) {
            throw std::runtime_error("the script failed: " + end.err);
        }
        return end.out.substr(0, end.out.size() - 1);
    }

    Process process;
};

}  // namespace holdfast::testing
