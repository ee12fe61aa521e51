#include "kafka/member.hpp"

#include <holdfast/core/deadline.hpp>
#include <holdfast/core/log.hpp>

#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::kafka {

Member::~Member() {
    leaving_ = true;
    if (handle_) {
        rd_kafka_consumer_close(handle_->get());
    }
}

Result<> Member::connect() {
    Properties settings = HOLDFAST_TRY(consumer_settings(cluster_, options_.group));
    const std::string& poll_interval = settings.try_emplace("max.poll.interval.ms", "300000").first->second;
    rebalance_limit_ = Duration{parse_number<std::int32_t>(poll_interval).value_or(0)} / 3;
    handle_ = HOLDFAST_TRY(
        Handle::open(RD_KAFKA_CONSUMER, settings, {.rebalanced = std::bind_front(&Member::rebalance, this)}));
    committer_.emplace(*handle_);
    return {};
}

Result<> Member::join() {
    Offsets topics;
    for (const std::string& topic : subscription_.topics()) {
        topics[{topic, RD_KAFKA_PARTITION_UA}] = RD_KAFKA_OFFSET_INVALID;
    }
    HOLDFAST_TRY(to_result(rd_kafka_poll_set_consumer(handle_->get())));
    return to_result(rd_kafka_subscribe(handle_->get(), to_list(topics).get()));
}

Result<> Member::step() {
    constexpr Duration tick{50};
    const Lanes::Pauses changes = lanes_.review(options_.overloaded && options_.overloaded());
    // Only what is paused is resumed: for any other partition, librdkafka would drop what it has fetched
    // ahead.
    HOLDFAST_TRY(to_result(rd_kafka_pause_partitions(handle_->get(), to_list(changes.pause).get())));
    HOLDFAST_TRY(to_result(rd_kafka_resume_partitions(handle_->get(), to_list(changes.resume).get())));
    note_commit(commit_progress());

    for (const Deadline end = Deadline::after(tick); !end.expired();) {
        const Fetched message = HOLDFAST_TRY(handle_->fetch(end.left()));
        if (message && message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
            Record record = to_record(*message);
            const TopicPartition partition{.topic = record.topic, .number = message->partition};
            if (!lanes_.push(partition, subscription_.receive(std::move(record), Clock::system()), tick)) {
                break;
            }
        }
    }
    return {};
}

Result<> Member::commit_progress() {
    lanes_.mark_committed(HOLDFAST_TRY(committer_->reply(Duration{})));
    if (committer_->busy() || Clock::system().steady() < next_commit_) {
        return {};
    }
    const Offsets offsets = lanes_.uncommitted();
    return offsets.empty() ? Result<>() : committer_->start(offsets);
}

void Member::note_commit(const Result<>& result) {
    if (!result) {
        next_commit_ = Clock::system().steady() + Duration{500};
        options_.metrics
            ->counter("holdfast_kafka_failed_commits_total", "Commits that failed",
                      {{"group", options_.group}})
            .add();
        log(LogLevel::warning, "Kafka offsets were not committed",
            {{"group", options_.group}, {"error", result.error().message}});
    }
}

Result<> Member::flush() {
    const Offsets offsets = lanes_.uncommitted();
    HOLDFAST_TRY(committer_->commit(offsets, std::min(cluster_.timeout, rebalance_limit_)));
    lanes_.mark_committed(offsets);
    return {};
}

void Member::give_up(const Offsets& partitions) {
    // Partitions that were lost may have another owner already.
    const bool still_ours = !leaving_ && !rd_kafka_assignment_lost(handle_->get());
    lanes_.drain(partitions, still_ours ? std::min(options_.grace, rebalance_limit_) : Duration{});
    if (still_ours) {
        note_commit(flush());
    }
    // A pause would outlast the assignment.
    rd_kafka_resume_partitions(handle_->get(), to_list(lanes_.remove(partitions)).get());
}

void Member::rebalance(bool assigned, rd_kafka_topic_partition_list_t& list) {
    const Offsets partitions = to_offsets(list);
    log(LogLevel::info, assigned ? "Kafka partitions were assigned" : "Kafka partitions were revoked",
        {{"group", options_.group}, {"count", std::to_string(partitions.size())}});
    if (assigned) {
        lanes_.assign(partitions);
    } else {
        give_up(partitions);
    }
    rd_kafka_t* client = handle_->get();
    const char* protocol = rd_kafka_rebalance_protocol(client);
    if (protocol != nullptr && std::string_view(protocol) == "COOPERATIVE") {
        const auto change = assigned ? rd_kafka_incremental_assign : rd_kafka_incremental_unassign;
        if (const Owned<rd_kafka_error_t, rd_kafka_error_destroy> error(change(client, &list)); error) {
            log(LogLevel::error, "a Kafka rebalance failed", {{"error", rd_kafka_error_string(error.get())}});
        }
    } else if (const Result<> changed = to_result(rd_kafka_assign(client, assigned ? &list : nullptr));
               !changed) {
        log(LogLevel::error, "a Kafka rebalance failed", {{"error", changed.error().message}});
    }
}

}  // namespace holdfast::kafka
