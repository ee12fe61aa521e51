#include <holdfast/core/deadline.hpp>
#include <holdfast/kafka/dead_letters.hpp>
#include <holdfast/kafka/producer.hpp>

#include "core/try.hpp"
#include "kafka/committer.hpp"
#include "kafka/envelope.hpp"
#include "kafka/queries.hpp"

namespace holdfast::kafka {
namespace {

/// Reads a dead-letter topic from where its last replay left off to where it ends now. That place is kept as
/// the offsets of the group "GROUP.replay", which nobody joins.
class LetterReader {
public:
    explicit LetterReader(const DeadLetters& letters) : letters_(letters) {}

    Result<> open() {
        const std::string topic = Route{.topic = letters_.topic, .group = letters_.group}.dead_letters();
        HOLDFAST_TRY(validate_topic(topic));
        Properties settings = HOLDFAST_TRY(consumer_settings(letters_.cluster, letters_.group + ".replay"));
        settings["enable.partition.eof"] = "true";
        settings["auto.offset.reset"] = "earliest";
        settings.erase("group.instance.id");
        handle_ = HOLDFAST_TRY(Handle::open(RD_KAFKA_CONSUMER, settings, {}));
        committer_.emplace(*handle_);
        const Offsets partitions = HOLDFAST_TRY(partitions_of(*handle_, topic, timeout()));
        ends_ = HOLDFAST_TRY(end_offsets(*handle_, partitions, timeout()));
        HOLDFAST_TRY(to_result(rd_kafka_poll_set_consumer(handle_->get())));
        return to_result(rd_kafka_assign(handle_->get(), to_list(partitions).get()));
    }

    /// Up to 100 letters or about 4 MiB; none at the end.
    Result<std::vector<DeadLetter>> next_batch() {
        std::vector<DeadLetter> batch;
        Deadline patience = Deadline::after(timeout());
        for (std::size_t bytes = 0; more() && batch.size() < 100 && bytes < (4U << 20U);) {
            const Fetched message = HOLDFAST_TRY(handle_->fetch(patience.left()));
            if (message && accept(*message)) {
                bytes += message->len;
                batch.push_back(unwrap(to_record(*message), letters_.topic));
                patience = Deadline::after(timeout());
            } else if (patience.expired()) {
                return fail(handle_->explain(Error::timed_out("the dead letters did not come in time")));
            }
        }
        return batch;
    }

    Result<> commit() { return committer_->commit(reached_, timeout()); }
    [[nodiscard]] std::uint64_t taken() const { return taken_; }

private:
    [[nodiscard]] Duration timeout() const { return letters_.cluster.timeout; }
    [[nodiscard]] bool more() const { return !ends_.empty() && taken_ < letters_.limit; }

    bool accept(const rd_kafka_message_t& message) {
        const auto end = ends_.find({rd_kafka_topic_name(message.rkt), message.partition});
        if (end == ends_.end()) {
            return false;
        }
        // Letters that die again during a replay lie past the end, so it does not chase them.
        if (message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF || message.offset >= end->second) {
            ends_.erase(end);
            return false;
        }
        reached_[end->first] = message.offset + 1;
        ++taken_;
        return true;
    }

    const DeadLetters& letters_;
    std::unique_ptr<Handle> handle_;
    std::optional<Committer> committer_;
    /// Of the partitions that are still being read.
    Offsets ends_;
    Offsets reached_;
    std::uint64_t taken_ = 0;
};

enum class Then { keep, commit };

Result<std::uint64_t> for_each_batch(const DeadLetters& letters, Then then,
                                     const std::function<Result<>(std::vector<DeadLetter>&)>& use) {
    LetterReader reader(letters);
    HOLDFAST_TRY(reader.open());
    while (true) {
        std::vector<DeadLetter> batch = HOLDFAST_TRY(reader.next_batch());
        if (batch.empty()) {
            return reader.taken();
        }
        HOLDFAST_TRY(use(batch));
        HOLDFAST_TRY(then == Then::commit ? reader.commit() : Result<>());
    }
}

}  // namespace

Result<std::uint64_t> DeadLetters::list(const std::function<Result<>(const DeadLetter&)>& visit) const {
    return for_each_batch(*this, Then::keep, [&](const std::vector<DeadLetter>& batch) -> Result<> {
        for (const DeadLetter& letter : batch) {
            HOLDFAST_TRY(visit(letter));
        }
        return {};
    });
}

Result<std::uint64_t> DeadLetters::replay() const {
    const Producer producer = HOLDFAST_TRY(Producer::open(cluster));
    return for_each_batch(*this, Then::commit, [&](std::vector<DeadLetter>& batch) -> Result<> {
        std::vector<Message> messages;
        for (DeadLetter& letter : batch) {
            letter.record.attempt = 0;
            messages.push_back(wrap(letter, Route{.topic = topic, .group = group}.replay()));
        }
        for (const Result<Position>& sent : producer.send_all(messages)) {
            HOLDFAST_TRY(sent);
        }
        return {};
    });
}

Result<std::uint64_t> DeadLetters::discard() const {
    return for_each_batch(*this, Then::commit, [](const std::vector<DeadLetter>&) { return Result<>(); });
}

}  // namespace holdfast::kafka
