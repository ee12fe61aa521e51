#include "policy/race.hpp"

namespace holdfast::policy {

std::optional<std::uint32_t> Race::add_hedge() {
    const Lock lock(mutex_);
    if (running_ == 0 || won_ || call().stop.stop_requested()) {
        return std::nullopt;
    }
    const auto number = execution_.buy_hedge();
    running_ += number ? 1 : 0;
    return number;
}

void Race::finish(std::optional<Error> error) {
    if (!error || is_final(*error)) {
        call_.stop_source().request_stop();
    }
    const Lock lock(mutex_);
    --running_;
    if (error) {
        // A hedge that was refused says nothing about the call, even if it was the first to end.
        const bool replaces = !error_ || error_->kind == ErrorKind::refused;
        error_ = replaces ? *std::move(error) : more_telling(*std::move(error_), *std::move(error));
    }
}

bool Race::is_running() {
    const Lock lock(mutex_);
    return running_ > 0;
}

std::optional<Error> Race::result() {
    const Lock lock(mutex_);
    return won_ ? std::nullopt : std::move(error_);
}

}  // namespace holdfast::policy
