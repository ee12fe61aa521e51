#include "transfer/gate.hpp"

#include <holdfast/objects/fault.hpp>

#include "core/try.hpp"

namespace holdfast::transfer {
namespace {

policy::Outcome load_shown_by(const Result<>& result) {
    if (result) {
        return policy::Outcome::success;
    }
    using objects::Fault;
    const Fault fault = objects::fault_of(result.error());
    return fault == Fault::throttled || fault == Fault::transient || fault == Fault::unknown_outcome
               ? policy::Outcome::failure
               : policy::Outcome::ignored;
}

}  // namespace

Gate::Gate(std::string_view name, std::uint32_t most, Metrics& metrics)
    : limit_(policy::AdaptiveLimit::create(name,
                                           {.algorithm = policy::AdaptiveOptions::Algorithm::gradient,
                                            .range = {.initial = std::min(most, 64U), .min = 1, .max = most}},
                                           {.metrics = &metrics})
                 .value()) {}

Result<policy::AdaptiveLimit::Permit> Gate::enter(const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [this] {
        const Lock lock(mutex_);
        room_.notify_all();
    });
    const Lock lock(mutex_);
    while (!stop.stop_requested()) {
        if (limit_.in_use() < limit_.limit()) {
            auto permit = limit_.acquire();
            // The limit may have grown by more than one.
            if (limit_.in_use() < limit_.limit()) {
                room_.notify_one();
            }
            return permit;
        }
        room_.wait(mutex_);
    }
    room_.notify_one();
    return fail(Error::cancelled("stopped while waiting for its turn"));
}

Result<> Gate::pass(const std::function<Result<>()>& call, const std::stop_token& stop) {
    auto permit = HOLDFAST_TRY(enter(stop));
    Result<> result = call();
    {
        const Lock lock(mutex_);
        permit.record(load_shown_by(result));
    }
    room_.notify_one();
    return result;
}

}  // namespace holdfast::transfer
