// Routes a request through its tenant's limits and the load shedder.

#include <algorithm>

#include <holdfast/postgres/http.hpp>
#include <holdfast/postgres/outbox.hpp>

#include "commands.hpp"

namespace orders {
namespace {

/// The places in the catalog's `thresholds`. The last is shed first.
enum Priority : std::uint32_t { capture, quoting, calculating, validating, browsing, exporting };

struct Asked {
    http::Incoming request;
    std::string tenant;
    /// What stood for the `*` in the route.
    std::string id;
};

/// What stands for the `*` of `pattern`, if `text` fits it.
std::optional<std::string> match(std::string_view pattern, std::string_view text) {
    const std::size_t star = pattern.find('*');
    if (star == std::string_view::npos) {
        return pattern == text ? std::optional("") : std::nullopt;
    }
    if (text.size() < pattern.size() || !text.starts_with(pattern.substr(0, star)) ||
        !text.ends_with(pattern.substr(star + 1))) {
        return std::nullopt;
    }
    return std::string(text.substr(star, text.size() - pattern.size() + 1));
}

/// A real service takes the tenant from the caller's credentials.
std::string tenant_of(const http::Incoming& request) {
    const std::string_view tenant = http::find_header(request.headers, "X-Tenant").value_or("");
    if (tenant.empty() || tenant.size() > 64 ||
        tenant.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string_view::npos) {
        throw BadResult(Error::invalid_input("X-Tenant must be 1 to 64 small letters, digits and dashes"));
    }
    return std::string(tenant);
}

class Api {
public:
    explicit Api(const Settings& settings)
        : pool_(open_database(settings)),
          outbox_(pool_, std::chrono::milliseconds{250}),
          catalog_(policy::Catalog::load(settings["--policies"],
                                         {.gauges = {{"pressure", [this] { return pressure(); }}}})
                       .value()),
          pricing_(settings, pool_, catalog_) {}

    Result<http::Response> handle(const http::Incoming& request) {
        static constexpr std::array routes{
            Route{"POST /orders", capture, &Api::order},
            Route{"GET /orders/*", capture, &Api::show_order},
            Route{"POST /quotes/*/accept", capture, &Api::accept},
            Route{"POST /quotes", quoting, &Api::quote},
            Route{"POST /prices", calculating, &Api::price},
            Route{"POST /configurations", validating, &Api::validate},
            Route{"GET /products", browsing, &Api::products},
            Route{"GET /sales", exporting, &Api::sales},
        };
        for (const Route& route : routes) {
            if (const auto id = match(route.pattern, request.method + " " + std::string(request.path()))) {
                return guarded(route, {request, tenant_of(request), *id});
            }
        }
        return fail(Error::not_found("there is no such route"));
    }

private:
    struct Route {
        std::string_view pattern;
        Priority priority;
        Result<http::Response> (Api::*handler)(const Asked&);
    };

    [[nodiscard]] double pressure() const {
        return pool_.waiting() + (outbox_.oldest_pending_seconds() / 60);
    }

    Result<http::Response> guarded(const Route& route, Asked asked) {
        const policy::Call call{.operation = route.pattern,
                                .tenant = asked.tenant,
                                .correlation_id = asked.request.correlation_id,
                                .priority = route.priority,
                                .deadline = asked.request.deadline};
        const auto own =
            catalog_.pipeline(route.priority <= quoting ? "tenant-commands" : "tenant-queries", asked.tenant);
        return own.value().run(call, [&](const policy::Attempt& /*admitted*/) {
            return catalog_.pipeline("api").value().run(call, [&](const policy::Attempt& attempt) {
                asked.request.deadline = attempt.deadline();
                return (this->*route.handler)(asked);
            });
        });
    }

    /// Runs `command` once for the request's Idempotency-Key.
    [[nodiscard]] Result<http::Response> once(const Asked& asked, const postgres::Command& command) const {
        return postgres::idempotent(
            pool_, [&](const http::Incoming& /*request*/, postgres::Transaction& tx) { return command(tx); },
            {.tenant = [&](const http::Incoming& /*request*/) { return asked.tenant; }})(asked.request);
    }

    /// Replies with the JSON that `sql` selects.
    [[nodiscard]] Result<http::Response> read(const Asked& asked, std::string_view sql,
                                              postgres::Parameters parameters) const {
        const auto rows =
            pool_.query(sql, std::move(parameters), {.deadline = asked.request.deadline, .read_only = true})
                .value();
        if (rows.empty()) {
            return fail(Error::not_found("there is nothing here"));
        }
        return json_response(200, Json::parse(rows[0].text(0)));
    }

    Result<http::Response> price(const Asked& asked) {
        const Basket basket = Basket::parse(asked.request.body);
        return json_response(200, {{"cents", pricing_.total(basket, asked.request.deadline)}});
    }

    Result<http::Response> quote(const Asked& asked) {
        // The cache is asked before the transaction begins.
        const Basket basket = Basket::parse(asked.request.body);
        const std::int64_t cents = pricing_.total(basket, asked.request.deadline);
        return once(asked, [&](auto& tx) { return submit_quote(tx, asked.tenant, basket, cents); });
    }

    Result<http::Response> accept(const Asked& asked) {
        return once(asked, [&](auto& tx) { return accept_quote(tx, asked.tenant, asked.id); });
    }

    Result<http::Response> order(const Asked& asked) {
        const auto body =
            holdfast::decode_json<std::map<std::string, std::string>>(asked.request.body).value();
        if (!body.contains("quote")) {
            return fail(Error::invalid_input("give the quote to order"));
        }
        return once(asked, [&](auto& tx) { return create_order(tx, asked.tenant, body.at("quote")); });
    }

    Result<http::Response> show_order(const Asked& asked) {
        return read(asked, R"sql(
            select json_build_object('order', o.id, 'state', o.state, 'lines', json_agg(json_build_object(
                'line', l.id, 'sku', l.sku, 'quantity', l.quantity, 'state', case e.state
                    when 'pending-confirmation' then 'FULFILLMENT_PENDING_CONFIRMATION'
                    when 'waiting' then 'WAITING_DEPENDENCY_RECOVERY'
                    when 'incident' then 'INCIDENT'
                    else l.state end) order by l.sku, l.id))
            from orders o join order_lines l on l.order_id = o.id
            left join holdfast.effects e on (e.dependency, e.tenant, e.key) = ('fulfilment', o.tenant, l.id)
            where o.id = $1 and o.tenant = $2 group by o.id)sql",
                    {asked.id, asked.tenant});
    }

    Result<http::Response> validate(const Asked& asked) {
        std::vector<std::string> skus;
        std::ranges::transform(Basket::parse(asked.request.body).lines, std::back_inserter(skus), &Line::sku);
        return read(asked, "select json_build_object('valid', $1::text[] <@ array_agg(sku)) from products",
                    {skus});
    }

    Result<http::Response> products(const Asked& asked) {
        return read(asked, "select json_object_agg(sku, cents) from products", {});
    }

    Result<http::Response> sales(const Asked& asked) {
        return read(asked,
                    "select json_build_object('quotes', count(*), 'cents', coalesce(sum(cents), 0))"
                    " from sales where tenant = $1",
                    {asked.tenant});
    }

    postgres::Pool pool_;
    postgres::OutboxGauge outbox_;
    policy::Catalog catalog_;
    Pricing pricing_;
};

}  // namespace

void run_api(const Settings& settings, const holdfast::Shutdown& shutdown) {
    Api api(settings);
    serve(settings,
          http::buffered([&](const http::Incoming& request) { return api.handle(request); }, 64 << 10),
          shutdown);
}

}  // namespace orders
