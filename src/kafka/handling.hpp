#pragma once

#include <holdfast/kafka/consumer.hpp>
#include <holdfast/kafka/producer.hpp>

#include "kafka/lanes.hpp"

namespace holdfast::kafka {

/// What becomes of a record whose attempt has failed.
struct Verdict {
    enum class Kind { postponed, retried, dead };

    Kind kind = Kind::dead;
    Duration delay{};

    bool operator==(const Verdict&) const = default;
};

[[nodiscard]] Verdict judge(const ConsumerOptions& options, const Delivery& delivery, const Error& error,
                            double random);

/// The topics that a consumer reads, and what their records mean.
class Subscription {
public:
    explicit Subscription(const ConsumerOptions& options);

    [[nodiscard]] std::vector<std::string> topics() const;
    [[nodiscard]] Delivery receive(Record record, const Clock& clock) const;

private:
    struct Source {
        std::string origin;
        Duration delay{};
    };
    std::map<std::string, Source> sources_;
};

/// Takes a delivery through the handler and, if that fails, into its next topic. Thread-safe.
class Handling {
public:
    Handling(const ConsumerOptions& options, const Handler& handler, Producer producer);

    /// True if its offset may be committed. Otherwise the delivery says when it is due again.
    [[nodiscard]] bool advance(Delivery& delivery, const std::stop_token& stop) const;

private:
    [[nodiscard]] Result<> attempt(const Record& record, const std::stop_token& stop) const;
    void settle(Delivery& delivery, const Error& error) const;
    [[nodiscard]] bool hand_off(Delivery& delivery, const std::stop_token& stop) const;
    [[nodiscard]] Counter& attempts(std::string outcome) const;

    const ConsumerOptions& options_;
    const Handler& handler_;
    Producer producer_;
    Counter& succeeded_ = attempts("succeeded");
    Counter& postponed_ = attempts("postponed");
    Counter& retried_ = attempts("retried");
    Counter& dead_ = attempts("dead");
    Histogram& time_;
};

}  // namespace holdfast::kafka
