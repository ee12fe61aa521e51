#include <cmath>

#include <fmt/core.h>

#include <holdfast/holdfast.hpp>

#include "bench/drills/orders/drill.hpp"
#include "support/eventually.hpp"

namespace holdfast::bench::orders {
namespace {

void load_ledger(const testing::OrderService& service) {
    std::ignore =
        service.pool
            .batch({{"create table ledger (event text, key text, line text)"},
                    {"insert into ledger select entry->>'event', entry->>'key', entry->'line'->>'line'"
                     " from unnest($1::jsonb[]) entry",
                     {service.ledger()}},
                    {"create index on ledger (line)"},
                    {"analyze"}})
            .value();
}

/// Counts the rows of `table` that lack exactly one audit entry of `event`.
std::string unaudited(std::string_view table, std::string_view event, std::string_view where = "true") {
    return fmt::format(
        "(select count(*) from {} t where {} and (select count(*) from audit where subject = t.id and event "
        "= {}) <> 1)",
        table, where, event);
}

}  // namespace

void audit(Drill& drill) {
    const testing::OrderService& service = drill.service;
    Report& report = drill.report;
    const auto none = [&](std::string_view what, const std::string& sql) {
        report.at_most(what, service.number(sql), 0);
    };
    const auto same = [&](std::string_view what, const std::string& sql, int expected) {
        report.at_most(what, std::abs(service.number(sql) - expected), 0);
    };
    const std::string uncounted = "select count(*) from orders where quote not in (select quote from sales)";
    const Queue queue = Client::open(service.store.url()).value().queue("orders");
    const auto unfinished_jobs = [&] {
        const QueueStatus status = queue.status().value();
        return static_cast<double>(status.total() - status.count(JobState::completed));
    };
    // What has not come to rest by then is reported below.
    std::ignore =
        testing::eventually([&] { return unfinished_jobs() == 0 && service.number(uncounted) == 0; });
    load_ledger(service);

    Report::note("requests that were sent twice", drill.tally.pairs);
    report.at_most("of those, with two different answers", drill.tally.unlike_pairs, 0);
    report.at_most("wrong prices", drill.tally.wrong_prices, 0);
    same("quotes, more or fewer than asked for", "select count(*) from quotes where tenant <> 'bystander'",
         drill.tally.begun);
    same("orders, more or fewer than acknowledged", "select count(*) from orders", drill.tally.acknowledged);
    same("lines, more or fewer than ordered", "select count(*) from order_lines", drill.tally.lines);
    none("orders whose state does not follow from their lines",
         "select count(*) from orders o where state <> case when exists (select from order_lines"
         " where order_id = o.id and sku = 'sold-out') then 'PARTLY_FULFILLED' else 'FULFILLED' end");

    Report::note("ledger: lines shipped", drill.ledger_entries("shipped"));
    Report::note("ledger: lines rejected", drill.ledger_entries("rejected"));
    Report::note("ledger: keys voided", drill.ledger_entries("voided"));
    none("ledger: duplicate fulfilments",
         "select count(*) - count(distinct line) from ledger where event in ('shipped', 'rejected')");
    none("ledger: lines that are missing, or in another state",
         "select count(*) from order_lines l where not exists (select from ledger where line = l.id and "
         "event ="
         " case l.state when 'FULFILLED' then 'shipped' when 'REJECTED' then 'rejected' end)");
    none("ledger: lines that nobody ordered",
         "select count(*) from ledger where line is not null and line not in (select id from order_lines)");
    none("sales that were not counted", uncounted);
    none("sales that were counted twice", "select count(*) - count(distinct quote) from sales");

    none("audit: business changes without exactly one entry",
         fmt::format("select {} + {} + {} + {} + {}", unaudited("quotes", "'quote-submitted'"),
                     unaudited("quotes", "'quote-accepted'", "state <> 'open'"),
                     unaudited("orders", "'order-created'"), unaudited("orders", "'order-closed'"),
                     unaudited("order_lines", "'line-' || lower(t.state)")));
    none("audit: calls in the ledger with no recorded intent",
         "select count(*) from ledger l where not exists (select from holdfast.effect_history"
         " where external_key = l.key and event = 'call-began')");
    none("audit: effects whose trail does not end as they did",
         "select count(*) from holdfast.effects e where state not in ('confirmed', 'rejected') or state is "
         "distinct"
         " from (select state from holdfast.effect_history where effect_id = e.id order by id desc limit 1)");
    same("audit: repairs, more or fewer than were made",
         "select count(*) from holdfast.effect_history where actor = 'drill' and detail <> ''",
         drill.repairs);

    report.at_most("jobs that are failed or still trying", unfinished_jobs(), 0);
    none("events left in the outbox", "select count(*) from holdfast.outbox");
    // A cycle of three, the calls that may be lost, and both again after one repair.
    report.at_most(
        "most calls for one line that were not refused",
        service.number("select max(calls) from (select count(*) filter (where event = 'call-began')"
                       " - count(*) filter (where event = 'call-refused') as calls"
                       " from holdfast.effect_history group by effect_id) per_line"),
        12);
}

}  // namespace holdfast::bench::orders
