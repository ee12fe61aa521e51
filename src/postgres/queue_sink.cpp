#include <map>

#include <holdfast/postgres/sink.hpp>

namespace holdfast::postgres {
namespace {

class QueueSink final : public Sink {
public:
    QueueSink(Client client, JobOptions options, Duration remember)
        : client_(std::move(client)), options_(std::move(options)), remember_(remember) {}

    Result<Deliveries> deliver(const Batch& batch) override {
        if (batch.events.empty()) {
            return Deliveries();
        }
        const Queue queue = client_.queue(batch.events.front().topic);
        std::vector<JobSpec> jobs;
        jobs.reserve(batch.events.size());
        for (const StoredEvent& event : batch.events) {
            jobs.push_back(job_of(event));
        }
        // A bulk is added in order, so what an error leaves behind is in order too.
        const auto added = queue.add_bulk(jobs);
        if (added) {
            return Deliveries(jobs.size());
        }
        if (added.error().code == ErrorCode::invalid_input || added.error().kind == ErrorKind::refused) {
            return deliver_singly(queue, batch);
        }
        return fail(added.error());
    }

private:
    [[nodiscard]] JobSpec job_of(const StoredEvent& event) const {
        JobSpec job{.name = event.name, .data = event.payload, .opts = options_};
        job.opts.id = event.id;
        job.opts.tenant = event.tenant;
        job.opts.trace = {.parent = event.traceparent, .correlation_id = event.correlation_id};
        if (remember_ > Duration{}) {
            job.opts.deduplication = {.id = event.id, .ttl = remember_};
        }
        return job;
    }

    /// For when an event is no valid job, or a tenant's backlog is full: the others must still get through.
    [[nodiscard]] Deliveries deliver_singly(const Queue& queue, const Batch& batch) const {
        std::map<std::string_view, Error> refusals;
        const auto add = [&](const StoredEvent& event) -> Result<> {
            if (const auto refusal = refusals.find(event.tenant); refusal != refusals.end()) {
                return fail(refusal->second);
            }
            if (batch.deadline.expired()) {
                return fail(Error::cancelled("out of time"));
            }
            const auto added = queue.add(job_of(event));
            if (added || added.error().code == ErrorCode::invalid_input) {
                return added.map([](const std::string& /*id*/) {});
            }
            const Error wait = Error::throttled(added.error().message, added.error().retry_after);
            return fail(refusals.emplace(event.tenant, wait).first->second);
        };
        return deliver_in_waves(batch, [&](std::span<const StoredEvent* const> wave) {
            Deliveries deliveries;
            for (const StoredEvent* event : wave) {
                deliveries.push_back(add(*event));
            }
            return deliveries;
        });
    }

    Client client_;
    JobOptions options_;
    Duration remember_;
};

}  // namespace

std::shared_ptr<Sink> queue_sink(Client client, JobOptions options, Duration remember) {
    return std::make_shared<QueueSink>(std::move(client), std::move(options), remember);
}

}  // namespace holdfast::postgres
