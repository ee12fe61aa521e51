#include "kafka/committer.hpp"

#include <holdfast/core/deadline.hpp>

#include "core/try.hpp"

namespace holdfast::kafka {

Result<> Committer::start(const Offsets& offsets) {
    HOLDFAST_TRY(to_result(
        rd_kafka_commit_queue(handle_.get(), to_list(offsets).get(), replies_.get(), nullptr, nullptr)));
    busy_ = true;
    return {};
}

Result<Offsets> Committer::reply(Duration wait) {
    const Owned<rd_kafka_event_t, rd_kafka_event_destroy> event(
        busy_ ? rd_kafka_queue_poll(replies_.get(), to_milliseconds(wait)) : nullptr);
    if (!event) {
        return Offsets();
    }
    busy_ = false;
    HOLDFAST_TRY(to_result(rd_kafka_event_error(event.get())));
    const auto& list = *rd_kafka_event_topic_partition_list(event.get());
    for (int index = 0; index < list.cnt; ++index) {
        HOLDFAST_TRY(to_result(list.elems[index].err));
    }
    return to_offsets(list);
}

Result<> Committer::commit(const Offsets& offsets, Duration timeout) {
    if (offsets.empty()) {
        return {};
    }
    const Deadline deadline = Deadline::after(timeout);
    std::ignore = reply(timeout);  // This commit includes whatever that one has failed to store.
    if (!busy_) {
        HOLDFAST_TRY(start(offsets));
        HOLDFAST_TRY(reply(deadline.left()));
    }
    return busy_ ? fail(handle_.explain(Error::timed_out("the commit was not answered in time")))
                 : Result<>();
}

}  // namespace holdfast::kafka
