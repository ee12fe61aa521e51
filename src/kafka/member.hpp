#pragma once

#include "kafka/committer.hpp"
#include "kafka/handling.hpp"

namespace holdfast::kafka {

/// A consumer's part in its group: it fetches into the lanes, pauses, commits, and follows rebalances. It
/// runs no handler, so it keeps polling however slow they are. For one thread.
class Member {
public:
    Member(const Cluster& cluster, const ConsumerOptions& options, const Subscription& subscription,
           Lanes& lanes)
        : cluster_(cluster), options_(options), subscription_(subscription), lanes_(lanes) {}
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;
    ~Member();

    [[nodiscard]] Result<> connect();
    [[nodiscard]] const Handle& handle() const { return *handle_; }
    [[nodiscard]] Result<> join();
    /// Pauses, resumes and commits, and then polls for a twentieth of a second.
    [[nodiscard]] Result<> step();
    /// Commits what is done, waiting for the answer.
    [[nodiscard]] Result<> flush();

private:
    void rebalance(bool assigned, rd_kafka_topic_partition_list_t& list);
    void give_up(const Offsets& partitions);
    [[nodiscard]] Result<> commit_progress();
    void note_commit(const Result<>& result);

    const Cluster& cluster_;
    const ConsumerOptions& options_;
    const Subscription& subscription_;
    Lanes& lanes_;
    std::unique_ptr<Handle> handle_;
    std::optional<Committer> committer_;
    /// The longest that a rebalance waits for handlers, and again for its commit.
    Duration rebalance_limit_{};
    SteadyTime next_commit_{};
    bool leaving_ = false;
};

}  // namespace holdfast::kafka
