#include "kafka/handle.hpp"

#include <array>
#include <span>

#include <holdfast/core/log.hpp>

#include "core/try.hpp"

namespace holdfast::kafka {
namespace {

using Reason = std::array<char, 512>;

Bytes to_bytes(const void* data, std::size_t size) {
    return data == nullptr ? Bytes() : std::string(static_cast<const char*>(data), size);
}

LogLevel level_of(int severity, std::string_view facility) {
    // One set of properties serves producers and consumers, and each warns of the other's.
    if (severity > 6 || facility == "CONFWARN") {
        return LogLevel::debug;
    }
    return severity > 4 ? LogLevel::info : LogLevel::warning;
}

}  // namespace

PartitionList to_list(const Offsets& offsets) {
    PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
    for (const auto& [partition, offset] : offsets) {
        rd_kafka_topic_partition_list_add(list.get(), partition.topic.c_str(), partition.number)->offset =
            offset;
    }
    return list;
}

Offsets to_offsets(const rd_kafka_topic_partition_list_t& list) {
    Offsets offsets;
    for (const auto& entry : std::span(list.elems, static_cast<std::size_t>(list.cnt))) {
        if (entry.err == RD_KAFKA_RESP_ERR_NO_ERROR) {
            offsets[{entry.topic, entry.partition}] = entry.offset;
        }
    }
    return offsets;
}

Record to_record(const rd_kafka_message_t& message) {
    Record record;
    record.topic = rd_kafka_topic_name(message.rkt);
    record.key = to_bytes(message.key, message.key_len);
    record.value = to_bytes(message.payload, message.len);
    record.position = {.partition = message.partition, .offset = message.offset};
    record.time = WallTime{Duration{rd_kafka_message_timestamp(&message, nullptr)}};
    rd_kafka_headers_t* headers = nullptr;
    if (rd_kafka_message_headers(&message, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR) {
        for (std::size_t index = 0; index < rd_kafka_header_cnt(headers); ++index) {
            const char* name = nullptr;
            const void* value = nullptr;
            std::size_t size = 0;
            rd_kafka_header_get_all(headers, index, &name, &value, &size);
            record.headers.push_back({.name = name, .value = to_bytes(value, size)});
        }
    }
    return record;
}

Error to_error(rd_kafka_resp_err_t code) {
    std::string text = rd_kafka_err2str(code);
    switch (code) {
        case RD_KAFKA_RESP_ERR__QUEUE_FULL:
            return {.kind = ErrorKind::refused, .message = std::move(text), .code = ErrorCode::overloaded};
        case RD_KAFKA_RESP_ERR__MSG_TIMED_OUT:
        case RD_KAFKA_RESP_ERR__TIMED_OUT:
        case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
        case RD_KAFKA_RESP_ERR__TRANSPORT:
        case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
            return Error::timed_out(std::move(text));
        case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
        case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
            return Error::not_found("there is no such topic");
        case RD_KAFKA_RESP_ERR__INVALID_ARG:
        case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
        case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
        case RD_KAFKA_RESP_ERR_INVALID_RECORD:
        case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
            return Error::invalid_input(std::move(text));
        case RD_KAFKA_RESP_ERR__AUTHENTICATION:
        case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
        case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
        case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
        case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
            return Error::permanent(std::move(text));
        default:
            return Error::transient(std::move(text));
    }
}

Result<> to_result(rd_kafka_resp_err_t code) {
    return code == RD_KAFKA_RESP_ERR_NO_ERROR ? Result<>() : fail(to_error(code));
}

Result<std::unique_ptr<Handle>> Handle::open(rd_kafka_type_t type, const Properties& settings,
                                             Listeners listeners) {
    auto handle = std::make_unique<Handle>(settings, std::move(listeners));
    Owned<rd_kafka_conf_t, rd_kafka_conf_destroy> configuration(rd_kafka_conf_new());
    Reason reason{};
    const auto refusal = [&] {
        return fail(Error::invalid_input(handle->secrets_.hide(reason.data())).within("Kafka properties"));
    };
    handle->listen(configuration.get());
    for (const auto& [name, value] : settings) {
        if (rd_kafka_conf_set(configuration.get(), name.c_str(), value.c_str(), reason.data(),
                              reason.size()) != RD_KAFKA_CONF_OK) {
            return refusal();
        }
    }
    handle->client_.reset(rd_kafka_new(type, configuration.get(), reason.data(), reason.size()));
    if (!handle->client_) {
        return refusal();
    }
    std::ignore = configuration.release();  // The client has taken it.
    return handle;
}

void Handle::listen(rd_kafka_conf_t* configuration) {
    rd_kafka_conf_set_opaque(configuration, this);
    rd_kafka_conf_set_log_cb(
        configuration, [](const rd_kafka_t* client, int severity, const char* facility, const char* text) {
            const auto& self = *static_cast<const Handle*>(rd_kafka_opaque(client));
            log(level_of(severity, facility), "librdkafka reports", {{"text", self.secrets_.hide(text)}});
        });
    rd_kafka_conf_set_error_cb(configuration, [](rd_kafka_t*, int code, const char* reason, void* self) {
        static_cast<Handle*>(self)->note(static_cast<rd_kafka_resp_err_t>(code), reason);
    });
    if (listeners_.delivered) {
        rd_kafka_conf_set_dr_msg_cb(configuration,
                                    [](rd_kafka_t*, const rd_kafka_message_t* message, void* self) {
                                        static_cast<Handle*>(self)->listeners_.delivered(*message);
                                    });
    }
    if (listeners_.rebalanced) {
        rd_kafka_conf_set_rebalance_cb(configuration,
                                       [](rd_kafka_t*, rd_kafka_resp_err_t change,
                                          rd_kafka_topic_partition_list_t* partitions, void* self) {
                                           static_cast<Handle*>(self)->listeners_.rebalanced(
                                               change == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS, *partitions);
                                       });
    }
}

void Handle::note(rd_kafka_resp_err_t code, const char* reason) {
    if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
        const Lock lock(mutex_);
        trouble_ = {.kind = to_error(code).kind, .message = secrets_.hide(reason)};
        // librdkafka repeats an error that persists every 30 s.
        troubled_until_ = Clock::system().steady() + std::chrono::seconds{45};
    }
}

Error Handle::explain(Error error) const {
    const Lock lock(mutex_);
    if (error.code == ErrorCode::timed_out && Clock::system().steady() < troubled_until_) {
        error.message += " (" + trouble_.message + ")";
        error.kind = trouble_.kind == ErrorKind::permanent ? ErrorKind::permanent : error.kind;
    }
    return error;
}

Result<> Handle::usable() const {
    Reason reason{};
    if (rd_kafka_fatal_error(get(), reason.data(), reason.size()) != RD_KAFKA_RESP_ERR_NO_ERROR) {
        return fail(Error::permanent(secrets_.hide(reason.data())));
    }
    return {};
}

Result<Fetched> Handle::fetch(Duration wait) const {
    Fetched message(rd_kafka_consumer_poll(get(), to_milliseconds(wait)));
    if (!message || message->err == RD_KAFKA_RESP_ERR_NO_ERROR ||
        message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        return message;
    }
    HOLDFAST_TRY(usable());
    const std::string reason = secrets_.hide(rd_kafka_message_errstr(message.get()));
    if (message->err == RD_KAFKA_RESP_ERR__BAD_COMPRESSION || message->err == RD_KAFKA_RESP_ERR__BAD_MSG ||
        message->err == RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED) {
        return fail(Error::permanent(reason).within("records cannot be decoded"));
    }
    log(LogLevel::warning, "a Kafka fetch failed, and will be tried again", {{"error", reason}});
    return Fetched();
}

}  // namespace holdfast::kafka
