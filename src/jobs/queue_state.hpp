#pragma once

#include <holdfast/jobs/client.hpp>

#include "jobs/add_batcher.hpp"
#include "jobs/names.hpp"
#include "jobs/outcomes.hpp"
#include "jobs/store.hpp"

namespace holdfast::detail {

/// What all handles on one queue share.
class QueueState {
public:
    QueueState(Client owner, std::string queue)
        : client(std::move(owner)), name(std::move(queue)), valid_(validate_queue_name(name)) {}

    /// The store, unless the queue's name is invalid.
    [[nodiscard]] Result<Store*> store() const {
        return valid_ ? Result<Store*>(&client.store()) : fail(valid_.error());
    }

    /// Refuses a job for `queue` that is invalid, or that cannot be committed together with a change to this
    /// queue.
    [[nodiscard]] Result<> admit(const std::string& queue, const JobSpec& job) const;
    [[nodiscard]] Error no_such_job(const std::string& id) const;

    Client client;
    std::string name;
    AddBatcher batcher;
    OutcomeWatch outcomes;

private:
    Result<> valid_;
};

}  // namespace holdfast::detail
