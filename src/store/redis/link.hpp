#pragma once

#include <atomic>
#include <variant>

#include "store/redis/nodes.hpp"
#include "store/redis/script.hpp"

namespace holdfast::detail::redis {

/// Numbers one client's requests, so that Redis runs each once however often it is sent. One request at a
/// time.
struct Sequence {
    std::string client;
    std::uint64_t number = 0;

    /// Marks `call` as request `number`. Redis keeps its reply for `keep`, beside the keys that begin with
    /// `queue`.
    void stamp(ScriptCall& call, const std::string& queue, Duration keep) const;
    [[nodiscard]] std::string reply_key(const std::string& queue) const;
};

/// Calls Redis through its restarts, failovers and moving slots. Thread-safe.
class Link {
public:
    struct Try {
        /// Wait for the replicas that the settings ask for.
        bool replicate = false;
        /// How long the command itself may block.
        Duration blocks{};
        SteadyTime deadline = SteadyTime::max();
        /// Set once the command may have taken effect, although it failed.
        bool unsure = false;
    };

    explicit Link(Settings settings) : nodes_(std::move(settings)) {}

    [[nodiscard]] Nodes& nodes() { return nodes_; }
    [[nodiscard]] bool is_cluster() const { return nodes_.settings().kind == Settings::Kind::cluster; }
    [[nodiscard]] Slot slot_of(std::string_view key) const { return is_cluster() ? cluster_slot(key) : 0; }
    /// How long a connection may be silent. Well under a lease, so that a worker can still renew on a new
    /// one.
    [[nodiscard]] Duration patience() const;

    /// Fails only for what waiting cannot cure, such as a wrong password.
    [[nodiscard]] Result<> check_settings();

    /// One try. A `transient` error means that the same call may work later.
    [[nodiscard]] Result<Reply> try_once(const ScriptCall& call, Try& attempt);
    [[nodiscard]] Result<Reply> try_once(Slot slot, const Words& command, Try& attempt) {
        return try_request(slot, &command, attempt);
    }

    /// These try until the client's timeout, so the command must be harmless to repeat. They throw BadResult.
    Reply run(const ScriptCall& call);
    Reply run(Slot slot, const Words& command, Duration blocks = {});
    /// Has Redis run `call`, which changes the keys that begin with `queue`, once. If time runs out, the
    /// error is `unknown_outcome` if it may have run, and otherwise `transient`.
    Reply run_once(ScriptCall& call, const std::string& queue, std::optional<SteadyTime> deadline = {});

private:
    using Request = std::variant<const ScriptCall*, const Words*>;

    [[nodiscard]] Duration patience_for(const Try& attempt) const;
    [[nodiscard]] Result<Reply> try_request(Slot slot, Request request, Try& attempt);
    [[nodiscard]] Reply converse(Connection& connection, Request request, Try& attempt) const;
    [[nodiscard]] Result<Reply> persist(Slot slot, Request request, Try& attempt);

    Nodes nodes_;
    std::atomic<bool> has_connected_ = false;
    Mutex mutex_;
    std::vector<Sequence> spare_sequences_ HOLDFAST_GUARDED_BY(mutex_);
};

}  // namespace holdfast::detail::redis
