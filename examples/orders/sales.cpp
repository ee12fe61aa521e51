// Another team's service: it counts accepted quotes, which it hears of through Kafka.

#include <holdfast/kafka/consumer.hpp>
#include <holdfast/postgres/inbox.hpp>

#include "service.hpp"

namespace orders {
namespace {

struct Sale {
    std::string tenant;
    std::string quote;
    std::int64_t cents = 0;
};

/// An event that cannot be read is a dead letter at once, to be replayed after an upgrade.
Result<Sale> read_sale(const std::string& text, int newest_schema) try {
    const Json event = Json::parse(text);
    const int schema = event.at("schema");
    if (schema > newest_schema) {
        return fail(Error::permanent("schema " + std::to_string(schema) + " is too new"));
    }
    return Sale{event.at("tenant"), event.at("quote"),
                schema == 1 ? event.at("cents") : event.at("total").at("cents")};
} catch (const Json::exception& error) {
    return fail(Error::invalid_input(error.what()));
}

}  // namespace

void run_sales(const Settings& settings, const holdfast::Shutdown& shutdown) {
    const postgres::Pool pool = open_database(settings);
    const int newest_schema = holdfast::decode_json<int>(settings["--newest-schema"]).value();

    const auto count_sale = [&](const holdfast::kafka::Record& record,
                                const std::stop_token& /*stop*/) -> Result<> {
        const Sale sale = read_sale(record.value.value_or(""), newest_schema).value();
        const auto counted = postgres::receive_once(
            pool, {.consumer = "sales", .message_id = sale.quote, .tenant = sale.tenant},
            [&](postgres::Transaction& transaction) {
                return transaction.defer("insert into sales values ($1, $2, $3)",
                                         {sale.tenant, sale.quote, sale.cents});
            });
        return counted ? Result<>() : fail(wait_for_database(counted.error()));
    };
    check(holdfast::kafka::consume(
        {.brokers = settings["--brokers"],
         .properties = {{"session.timeout.ms", "6000"}, {"heartbeat.interval.ms", "1000"}}},
        {.group = "sales", .topics = {quote_topic}}, count_sale, shutdown));
}

}  // namespace orders
