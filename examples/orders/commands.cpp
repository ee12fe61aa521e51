#include "commands.hpp"

#include <holdfast/postgres/outbox.hpp>

namespace orders {
namespace {

/// Moves a quote on, and returns its total.
Result<std::int64_t> advance_quote(postgres::Transaction& transaction, const std::string& tenant,
                                   const std::string& quote, const std::string& from, const std::string& to) {
    const auto rows = transaction
                          .query("select state, cents from quotes where id = $1 and tenant = $2 for update",
                                 {quote, tenant})
                          .value();
    if (rows.empty()) {
        return fail(Error::not_found("there is no such quote"));
    }
    if (rows[0].text(0) != from) {
        return fail(Error::conflict("the quote is " + rows[0].text(0) + ", not " + from));
    }
    check(transaction.defer("update quotes set state = $2 where id = $1", {quote, to}));
    return rows[0].integer(1);
}

}  // namespace

Result<http::Response> submit_quote(postgres::Transaction& transaction, const std::string& tenant,
                                    const Basket& basket, std::int64_t cents) {
    const std::string quote =
        transaction
            .query("insert into quotes (tenant, lines, cents) values ($1, $2, $3) returning id",
                   {tenant, Json(basket.lines).dump(), cents})
            .value()[0]
            .text(0);
    audit(transaction, tenant, quote, "quote-submitted");
    return json_response(201, {{"quote", quote}, {"cents", cents}});
}

Result<http::Response> accept_quote(postgres::Transaction& transaction, const std::string& tenant,
                                    const std::string& quote) {
    return advance_quote(transaction, tenant, quote, "open", "accepted").map([&](std::int64_t cents) {
        audit(transaction, tenant, quote, "quote-accepted");
        const Json event{{"schema", 1}, {"tenant", tenant}, {"quote", quote}, {"cents", cents}};
        check(postgres::publish(transaction, {.topic = quote_topic,
                                              .key = quote,
                                              .name = "quote-accepted",
                                              .payload = event.dump(),
                                              .tenant = tenant}));
        return json_response(200, {{"quote", quote}, {"state", "accepted"}});
    });
}

Result<http::Response> create_order(postgres::Transaction& transaction, const std::string& tenant,
                                    const std::string& quote) {
    return advance_quote(transaction, tenant, quote, "accepted", "ordered").map([&](std::int64_t /*cents*/) {
        const std::string order =
            transaction
                .query("insert into orders (tenant, quote) values ($1, $2) returning id", {tenant, quote})
                .value()[0]
                .text(0);
        check(transaction.defer(
            "insert into order_lines (order_id, sku, quantity) select $1, sku, quantity"
            " from quotes, jsonb_to_recordset(lines) as line (sku text, quantity integer) where id = $2",
            {order, quote}));
        audit(transaction, tenant, order, "order-created");
        check(postgres::publish(transaction, {.topic = order_queue,
                                              .name = "fulfil-order",
                                              .payload = Json{{"order", order}}.dump(),
                                              .tenant = tenant}));
        http::Response response = json_response(202, {{"order", order}});
        response.headers.push_back({"Location", "/orders/" + order});
        return response;
    });
}

}  // namespace orders
