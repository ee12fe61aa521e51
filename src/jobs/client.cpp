#include <map>

#include <fmt/core.h>

#include <holdfast/jobs/client.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "jobs/queue_state.hpp"

namespace holdfast {
namespace detail {

class ClientState {
public:
    ClientState(std::unique_ptr<Store> opened, const ClientOptions& options)
        : store(std::move(opened)), max_payload_bytes(options.max_payload_bytes), timeout(options.timeout) {}

    /// Handles on one queue share their state, so that their adds share commits.
    std::shared_ptr<QueueState> queue(const Client& client, const std::string& name) {
        const Lock lock(mutex_);
        if (queues_.size() >= sweep_at_) {
            std::erase_if(queues_, [](const auto& entry) { return entry.second.expired(); });
            sweep_at_ = 2 * queues_.size() + 16;
        }
        std::weak_ptr<QueueState>& known = queues_[name];
        std::shared_ptr<QueueState> state = known.lock();
        if (!state) {
            known = state = std::make_shared<QueueState>(client, name);
        }
        return state;
    }

    std::unique_ptr<Store> store;
    std::size_t max_payload_bytes;
    Duration timeout;

private:
    Mutex mutex_;
    std::map<std::string, std::weak_ptr<QueueState>> queues_ HOLDFAST_GUARDED_BY(mutex_);
    std::size_t sweep_at_ HOLDFAST_GUARDED_BY(mutex_) = 0;
};

Result<> QueueState::admit(const std::string& queue, const JobSpec& job) const {
    HOLDFAST_TRY(queue == name ? valid_ : validate_queue_name(queue));
    HOLDFAST_TRY(validate_job(job, client.max_payload_bytes()));
    return client.store().check_placement(name, queue, job.opts);
}

Error QueueState::no_such_job(const std::string& id) const {
    return Error::not_found(
        fmt::format("there is no job '{}' in queue '{}'", printable(id), printable(name)));
}

}  // namespace detail

Client::Client(std::unique_ptr<detail::Store> store, const ClientOptions& options)
    : state_(std::make_shared<detail::ClientState>(std::move(store), options)) {}

detail::Store& Client::store() const {
    return *state_->store;
}

std::size_t Client::max_payload_bytes() const {
    return state_->max_payload_bytes;
}

Duration Client::timeout() const {
    return state_->timeout;
}

std::shared_ptr<policy::SharedCounter> Client::shared_counter() const {
    return {state_, &store()};
}

std::vector<Finding> Client::diagnose() const {
    return store().diagnose();
}

Queue Client::queue(const std::string& name) const {
    return Queue(state_->queue(*this, name));
}

Result<std::vector<std::string>> Client::queues() const {
    return store().queues();
}

Result<Cursor> Client::cursor(const Partition& partition) const {
    HOLDFAST_TRY(detail::validate_partition(partition));
    return store().cursor(partition);
}

Result<std::vector<Cursor>> Client::cursors(const std::string& space) const {
    HOLDFAST_TRY(detail::validate_label("the cursor's namespace", space));
    return store().cursors(space);
}

Result<> Client::reset_cursor(const Partition& partition) const {
    HOLDFAST_TRY(detail::validate_partition(partition));
    return store().reset_cursor(partition);
}

const std::string& Queue::name() const {
    return state_->name;
}

Client Queue::client() const {
    return state_->client;
}

}  // namespace holdfast
