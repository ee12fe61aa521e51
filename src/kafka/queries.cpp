#include "kafka/queries.hpp"

#include "core/try.hpp"

namespace holdfast::kafka {

Result<Offsets> partitions_of(const Handle& handle, const std::string& topic, Duration timeout) {
    const Owned<rd_kafka_topic_t, rd_kafka_topic_destroy> asked(
        rd_kafka_topic_new(handle.get(), topic.c_str(), nullptr));
    const rd_kafka_metadata_t* answer = nullptr;
    auto code = rd_kafka_metadata(handle.get(), 0, asked.get(), &answer, to_milliseconds(timeout));
    const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(answer);
    if (metadata) {
        code = metadata->topic_cnt == 1 ? metadata->topics->err : RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
    }
    if (!metadata || code != RD_KAFKA_RESP_ERR_NO_ERROR) {
        rd_kafka_poll(handle.get(), 0);  // To hear why.
        return fail(handle.explain(to_error(code)).within(topic));
    }
    Offsets partitions;
    for (std::int32_t number = 0; number < metadata->topics->partition_cnt; ++number) {
        partitions[{topic, number}] = RD_KAFKA_OFFSET_INVALID;
    }
    return partitions;
}

Result<Offsets> end_offsets(const Handle& handle, Offsets partitions, Duration timeout) {
    for (auto& [partition, offset] : partitions) {
        offset = RD_KAFKA_OFFSET_END;
    }
    const PartitionList list = to_list(partitions);
    HOLDFAST_TRY(to_result(rd_kafka_offsets_for_times(handle.get(), list.get(), to_milliseconds(timeout))));
    Offsets ends = to_offsets(*list);
    std::erase_if(ends, [](const auto& entry) { return entry.second < 0; });
    if (ends.size() != partitions.size()) {
        return fail(Error::transient("not every partition has a leader that answers"));
    }
    return ends;
}

}  // namespace holdfast::kafka
