#include <memory>

#include <holdfast/policy/call.hpp>

#include "core/wait.hpp"
#include "policy/alarm.hpp"

namespace holdfast::policy {

Outcome outcome_of(const Error& error) {
    switch (error.kind) {
        case ErrorKind::rejected:
        case ErrorKind::refused:
        case ErrorKind::cancelled:
            return Outcome::ignored;
        case ErrorKind::permanent:
            return error.code == ErrorCode::invalid_input || error.code == ErrorCode::not_found ||
                           error.code == ErrorCode::conflict
                       ? Outcome::ignored
                       : Outcome::failure;
        default:
            return Outcome::failure;
    }
}

struct Attempt::Stopper {
    explicit Stopper(const Attempt& attempt)
        : from_caller(attempt.call().stop, ForwardStop{source}),
          at_deadline(attempt.time_left(), ForwardStop{source}) {}

    std::stop_source source;
    std::stop_callback<ForwardStop> from_caller;
    Alarm at_deadline;
};

std::stop_token Attempt::stop_token() const {
    Stopper* present = stopper_.load();
    if (present == nullptr) {
        auto made = std::make_unique<Stopper>(*this);
        if (stopper_.compare_exchange_strong(present, made.get())) {
            present = made.release();
        }
    }
    return present->source.get_token();
}

void Attempt::drop_stopper() {
    delete stopper_.load();
}

}  // namespace holdfast::policy
