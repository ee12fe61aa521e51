#include "policy/reporter.hpp"

#include <holdfast/core/log.hpp>

#include "core/wait.hpp"

namespace holdfast::policy {

void Reporter::sleep(std::chrono::nanoseconds time, const std::stop_token& stop) const {
    if (environment_.sleep) {
        environment_.sleep(time);
    } else {
        sleep_unless_stopped(time, stop);
    }
}

Labels Reporter::named(Labels labels) const {
    labels.emplace("dependency", dependency_);
    return labels;
}

Counter& Reporter::counter(std::string_view name, std::string_view help, Labels labels) const {
    return environment_.metrics->counter(name, help, named(std::move(labels)));
}

Histogram& Reporter::histogram(std::string_view name, std::string_view help) const {
    return environment_.metrics->histogram(name, help, named({}));
}

Metrics::Watch Reporter::gauge(std::string_view name, std::string_view help, std::function<double()> read,
                               Labels labels) const {
    return environment_.metrics->gauge(name, help, named(std::move(labels)), std::move(read));
}

Error Reporter::refuse(Counter& refusals, ErrorCode code, std::string_view reason,
                       std::chrono::nanoseconds retry_after) const {
    refusals.add();
    log(LogLevel::debug, "call refused", {{"dependency", dependency_}, {"reason", reason}});
    return Error{ErrorKind::refused, std::string(reason), code, std::chrono::ceil<Duration>(retry_after)}
        .within(dependency_);
}

Error Reporter::stopped() const {
    return Error::cancelled("the call was stopped").within(dependency_);
}

}  // namespace holdfast::policy
