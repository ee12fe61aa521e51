#pragma once

#include "kafka/handle.hpp"

namespace holdfast::kafka {

/// Commits a consumer's offsets, one request at a time. For one thread.
class Committer {
public:
    explicit Committer(const Handle& handle) : handle_(handle), replies_(rd_kafka_queue_new(handle.get())) {}

    /// Whether a commit has been started and its reply not yet taken.
    [[nodiscard]] bool busy() const { return busy_; }
    /// Not while `busy`.
    [[nodiscard]] Result<> start(const Offsets& offsets);
    /// What the started commit has stored. Nothing, if no reply comes within `wait`.
    [[nodiscard]] Result<Offsets> reply(Duration wait);
    /// Waits for any earlier commit, and then for this one.
    [[nodiscard]] Result<> commit(const Offsets& offsets, Duration timeout);

private:
    const Handle& handle_;
    Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> replies_;
    bool busy_ = false;
};

}  // namespace holdfast::kafka
