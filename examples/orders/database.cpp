#include <array>

#include <holdfast/postgres/schema.hpp>

#include "service.hpp"

namespace orders {
namespace {

constexpr std::array<std::string_view, 1> migrations{R"sql(
CREATE TABLE products (sku text PRIMARY KEY, cents bigint NOT NULL);
INSERT INTO products VALUES ('router', 8900), ('fibre', 4500), ('sim', 500), ('sold-out', 100);

CREATE TABLE quotes (
    id text PRIMARY KEY DEFAULT gen_random_uuid(),
    tenant text NOT NULL,
    state text NOT NULL DEFAULT 'open',
    lines jsonb NOT NULL,
    cents bigint NOT NULL
);
CREATE TABLE orders (
    id text PRIMARY KEY DEFAULT gen_random_uuid(),
    tenant text NOT NULL,
    quote text NOT NULL UNIQUE REFERENCES quotes,
    state text NOT NULL DEFAULT 'ACCEPTED'
);
CREATE TABLE order_lines (
    id text PRIMARY KEY DEFAULT gen_random_uuid(),
    order_id text NOT NULL REFERENCES orders,
    sku text NOT NULL,
    quantity integer NOT NULL,
    state text NOT NULL DEFAULT 'OPEN'
);
CREATE INDEX ON order_lines (order_id);

CREATE TABLE sales (tenant text NOT NULL, quote text NOT NULL, cents bigint NOT NULL);
CREATE INDEX ON sales (tenant);

CREATE TABLE audit (
    at timestamptz NOT NULL DEFAULT now(),
    tenant text NOT NULL,
    subject text NOT NULL,
    event text NOT NULL
);
CREATE INDEX ON audit (subject);
)sql"};

}  // namespace

postgres::Pool open_database(const Settings& settings) {
    using namespace std::chrono_literals;
    // Migrations may wait for each other, so they do without the short limits.
    const auto patient = postgres::Pool::open(settings["--database"], {.name = "migrations"}).value();
    check(postgres::migrate(patient));
    check(postgres::migrate(patient, "orders", migrations));
    return postgres::Pool::open(settings["--database"], {.name = "orders",
                                                         .max_connections = 10,
                                                         .acquire_timeout = 2s,
                                                         .statement_timeout = 2s,
                                                         .lock_timeout = 500ms,
                                                         .transaction_timeout = 4s})
        .value();
}

Error wait_for_database(const Error& error) {
    return error.kind == holdfast::ErrorKind::permanent ? error : Error::refused(error.message);
}

void audit(postgres::Transaction& transaction, const std::string& tenant, const std::string& subject,
           const char* event) {
    check(transaction.defer("insert into audit (tenant, subject, event) values ($1, $2, $3)",
                            {tenant, subject, event}));
}

}  // namespace orders
