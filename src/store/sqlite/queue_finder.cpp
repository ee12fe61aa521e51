#include "store/sqlite/queue_finder.hpp"

namespace holdfast::detail::sqlite {

QueueRow* QueueFinder::find(std::size_t index) {
    const std::string& name = names_[index];
    if (busy_ && !busy_->contains(name) && !tx_.has_read_queue(name)) {
        return nullptr;
    }
    QueueRow* queue = tx_.find_queue(name);
    if (queue &&
        (jobs_ == Jobs::active ? queue->count(JobState::active)
                               : queue->count(JobState::waiting) + queue->count(JobState::delayed)) > 0) {
        return queue;
    }
    if (++misses_ == 32) {
        survey();
    }
    return nullptr;
}

void QueueFinder::survey() {
    // It reads every queue of the store, each in a tenth of the time that `find_queue` takes.
    if (tx_.db.value<std::size_t>("SELECT max(id) FROM queues") > 10 * (names_.size() - misses_)) {
        return;
    }
    busy_.emplace();
    Rows rows = tx_.db.query(
        "SELECT name FROM queues NOT INDEXED WHERE iif(?, active, waiting + delayed) > 0 AND prefix = ?",
        jobs_ == Jobs::active, tx_.prefix);
    for (std::string name; rows.next(name);) {
        busy_->insert(name);
    }
}

}  // namespace holdfast::detail::sqlite
