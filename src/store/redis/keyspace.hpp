#pragma once

#include "jobs/store.hpp"
#include "store/redis/link.hpp"

namespace holdfast::detail::redis {

/// One prefix on one Redis: its keys' names, and the link that reaches them. Calls throw BadResult.
class Keyspace {
public:
    Keyspace(Settings settings, const ClientOptions& options)
        : link(std::move(settings)), prefix_(options.prefix), clock_(*options.clock) {}

    [[nodiscard]] const std::string& prefix() const { return prefix_; }
    /// What all of a queue's keys begin with. In a cluster it must hold a hash tag.
    [[nodiscard]] std::string queue_keys(std::string_view queue) const;
    /// No queue's name is empty, so BullMQ never looks here.
    [[nodiscard]] std::string own_key(std::string_view name) const;
    [[nodiscard]] std::string cursors_key(std::string_view space) const {
        return own_key("cursors:").append(space);
    }
    [[nodiscard]] JobRef job_at(std::string_view key) const;

    /// The key that a call on a queue declares. It never exists, so Redis refuses the call for as long as the
    /// slot is moving, and no script runs with half of its keys gone.
    [[nodiscard]] std::string guard_key(std::string_view queue) const {
        return queue_keys(queue) + "meta:holdfast:guard";
    }
    /// A tenant's record changes with its jobs in any queue, so in a cluster the prefix must hold the hash
    /// tag.
    [[nodiscard]] bool has_tenants() const { return !link.is_cluster() || !hash_tag(prefix_).empty(); }
    void require_tenants() const;
    /// As `Store::check_placement`.
    void check_placement(const std::string& home, const std::string& queue, const JobOptions& options) const;

    /// Runs a command whose second word is its one key.
    Reply run_on_key(std::initializer_list<std::string_view> words) {
        return link.run(link.slot_of(words.begin()[1]), words);
    }
    /// Visits the members of a hash or a sorted set, by HSCAN or ZSCAN. It may visit one twice.
    void scan_pairs(std::string_view scan, const std::string& key,
                    const std::function<void(std::string_view, const Value&)>& visit);

    /// The time that a test has set, if one has.
    [[nodiscard]] std::optional<WallTime> test_time() const;
    void set_test_time(ScriptCall& call) const;

    Link link;

private:
    std::string prefix_;
    const Clock& clock_;
};

/// A call on one queue.
class QueueCall : public ScriptCall {
public:
    QueueCall(const Keyspace& keyspace, std::string_view module, Effect its_effect, std::string_view queue)
        : ScriptCall(module, its_effect, keyspace.guard_key(queue)), queue_keys(keyspace.queue_keys(queue)) {
        request["queue"] = queue_keys;
        if (!keyspace.has_tenants()) {
            request["no_tenants"] = true;
        }
        keyspace.set_test_time(*this);
    }

    const std::string queue_keys;
};

}  // namespace holdfast::detail::redis
