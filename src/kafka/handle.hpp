#pragma once

// librdkafka's objects, owned.

#include <functional>
#include <memory>

#include <librdkafka/rdkafka.h>

#include <holdfast/kafka/message.hpp>

#include "core/mutex.hpp"
#include "kafka/offsets.hpp"
#include "kafka/settings.hpp"

namespace holdfast::kafka {

template <auto destroy>
struct Destroy {
    void operator()(auto* object) const { destroy(object); }
};
template <class Object, auto destroy>
using Owned = std::unique_ptr<Object, Destroy<destroy>>;

using PartitionList = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;
using Fetched = Owned<rd_kafka_message_t, rd_kafka_message_destroy>;

[[nodiscard]] PartitionList to_list(const Offsets& offsets);
[[nodiscard]] Offsets to_offsets(const rd_kafka_topic_partition_list_t& list);
[[nodiscard]] Record to_record(const rd_kafka_message_t& message);
[[nodiscard]] Error to_error(rd_kafka_resp_err_t code);
[[nodiscard]] Result<> to_result(rd_kafka_resp_err_t code);
[[nodiscard]] inline int to_milliseconds(Duration time) {
    return static_cast<int>(time.count());
}

/// A librdkafka client, whose log goes to Holdfast's. Thread-safe. Listeners are called from within its
/// polls.
class Handle {
public:
    struct Listeners {
        std::function<void(const rd_kafka_message_t&)> delivered{};
        std::function<void(bool assigned, rd_kafka_topic_partition_list_t&)> rebalanced{};
    };

    [[nodiscard]] static Result<std::unique_ptr<Handle>> open(rd_kafka_type_t type,
                                                              const Properties& settings,
                                                              Listeners listeners);
    Handle(const Properties& settings, Listeners listeners)
        : secrets_(settings), listeners_(std::move(listeners)) {}

    [[nodiscard]] rd_kafka_t* get() const { return client_.get(); }

    /// The next record or end of a partition, or null. It fails only if going on would skip records, or
    /// cannot.
    [[nodiscard]] Result<Fetched> fetch(Duration wait) const;
    /// Fails once the client is of no more use.
    [[nodiscard]] Result<> usable() const;
    /// For a timeout, adds what has lately gone wrong with a connection. A refused login makes it
    /// `permanent`.
    [[nodiscard]] Error explain(Error error) const;

private:
    void note(rd_kafka_resp_err_t code, const char* reason);
    void listen(rd_kafka_conf_t* configuration);

    Secrets secrets_;
    Listeners listeners_;
    mutable Mutex mutex_;
    Error trouble_ HOLDFAST_GUARDED_BY(mutex_);
    SteadyTime troubled_until_ HOLDFAST_GUARDED_BY(mutex_);
    Owned<rd_kafka_t, rd_kafka_destroy> client_;
};

}  // namespace holdfast::kafka
