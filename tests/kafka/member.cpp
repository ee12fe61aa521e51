// kafka-member BROKERS TOPIC: a consumer to be killed. It prints each record's value and attempt, and then
// does what the value says.

#include <iostream>
#include <syncstream>
#include <thread>

#include <holdfast/kafka/consumer.hpp>

using namespace holdfast;
using namespace std::chrono_literals;

int main(int count, char** arguments) {
    if (count != 3) {
        return 2;
    }
    const auto handler = [](const kafka::Record& record, const std::stop_token& stop) -> Result<> {
        std::osyncstream(std::cout) << *record.value << record.attempt << '\n' << std::flush;
        while (record.value == "hang" && !stop.stop_requested()) {
            std::this_thread::sleep_for(10ms);
        }
        if (record.value == "poison") {
            return fail(Error::permanent("poison"));
        }
        return record.value == "flaky" && record.attempt == 1 ? fail(Error::transient("flaky")) : Result<>();
    };
    const kafka::Cluster cluster{
        .brokers = arguments[1],
        .properties = {{"session.timeout.ms", "3100"}, {"heartbeat.interval.ms", "100"}}};
    const kafka::ConsumerOptions options{.group = "g", .topics = {arguments[2]}, .retry_delays = {1h}};
    return kafka::consume(cluster, options, handler, shutdown_on_signals()) ? 0 : 1;
}
