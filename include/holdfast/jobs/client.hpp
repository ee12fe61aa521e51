#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <holdfast/core/result.hpp>
#include <holdfast/jobs/finding.hpp>
#include <holdfast/jobs/limits.hpp>
#include <holdfast/jobs/queue.hpp>
#include <holdfast/policy/shared_counter.hpp>

namespace holdfast {

namespace detail {
class Store;
class ClientState;
}  // namespace detail

struct ClientOptions {
    /// Clients with different prefixes share a store but see nothing of each other. It is BullMQ's key
    /// prefix.
    std::string prefix = "bull";
    /// If false, a store that does not exist is `not_found`.
    bool create = true;
    /// For payloads and results; at most 256 MiB.
    std::size_t max_payload_bytes = limits::payload_bytes;
    /// How long a call waits for a store that is busy or away. It then fails as `transient` if nothing was
    /// stored, and otherwise as `unknown_outcome`. Workers wait without a limit.
    Duration timeout = std::chrono::seconds{10};
    /// For Redis: asked on each connect, from any thread, in place of the URL's password.
    std::function<Result<std::string>()> password{};
    /// The store's clock, for tests. It must outlive the client.
    const Clock* clock = &Clock::system();
};

/// An open store: cheap to copy, and safe to share among threads, but not across a `fork`.
class Client {
public:
    /// `url` is the path of a database file, or a Redis URL such as "redis://host:6379". Link
    /// holdfast::holdfast to call this.
    [[nodiscard]] static Result<Client> open(std::string_view url, const ClientOptions& options = {});

    /// A queue exists once something is written to it. If `name` is invalid, every call on the queue says so.
    [[nodiscard]] Queue queue(const std::string& name) const;
    /// The names of the queues that exist, in order.
    [[nodiscard]] Result<std::vector<std::string>> queues() const;

    [[nodiscard]] Result<Cursor> cursor(const Partition& partition) const;
    /// The cursors in `space` that have a value, in the order of their keys.
    [[nodiscard]] Result<std::vector<Cursor>> cursors(const std::string& space) const;
    /// The partition's next job starts from nothing, and one that is running can no longer move the cursor.
    [[nodiscard]] Result<> reset_cursor(const Partition& partition) const;

    /// For a rate limit that holds across all processes that use this store and prefix. It keeps the store
    /// open.
    [[nodiscard]] std::shared_ptr<policy::SharedCounter> shared_counter() const;

    /// Checks that the store is set up to keep the guarantees.
    [[nodiscard]] std::vector<Finding> diagnose() const;

    /// For Holdfast's own modules.
    Client(std::unique_ptr<detail::Store> store, const ClientOptions& options);
    [[nodiscard]] detail::Store& store() const;
    [[nodiscard]] std::size_t max_payload_bytes() const;
    [[nodiscard]] Duration timeout() const;

private:
    std::shared_ptr<detail::ClientState> state_;
};

}  // namespace holdfast
