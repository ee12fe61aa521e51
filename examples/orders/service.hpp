#pragma once

// What the service's processes share. Errors travel as BadResult, by `value()` and `check()`, up to the
// handler or transaction that they end.

#include <holdfast/holdfast.hpp>
#include <holdfast/http/server.hpp>
#include <holdfast/json.hpp>
#include <holdfast/policy/catalog.hpp>
#include <holdfast/postgres/effects.hpp>
#include <holdfast/postgres/pool.hpp>

#include "settings.hpp"

namespace orders {

namespace http = holdfast::http;
namespace policy = holdfast::policy;
namespace postgres = holdfast::postgres;
using holdfast::BadResult;
using holdfast::check;
using holdfast::Error;
using holdfast::fail;
using holdfast::Result;
using Json = nlohmann::json;

/// The outbox's topics: a Holdfast queue, and a Kafka topic.
inline constexpr const char* order_queue = "orders";
inline constexpr const char* quote_topic = "quotes";

// Each process runs until `shutdown`.
void run_api(const Settings& settings, const holdfast::Shutdown& shutdown);
void run_worker(const Settings& settings, const holdfast::Shutdown& shutdown);
void run_sales(const Settings& settings, const holdfast::Shutdown& shutdown);
void run_provider(const Settings& settings, const holdfast::Shutdown& shutdown);

/// Connects, and brings the tables up to date.
[[nodiscard]] postgres::Pool open_database(const Settings& settings);
/// Our own database being locked or away is a reason to wait, and uses no attempt.
[[nodiscard]] Error wait_for_database(const Error& error);
/// Notes a change in the transaction that makes it.
void audit(postgres::Transaction& transaction, const std::string& tenant, const std::string& subject,
           const char* event);

/// How to have a line shipped, and how to find out whether it was.
[[nodiscard]] postgres::EffectOptions fulfilment(const Settings& settings, const policy::Catalog& catalog);

/// Prints the server's address once it is ready.
void serve(const Settings& settings, http::StreamHandler handler, const holdfast::Shutdown& shutdown);

[[nodiscard]] inline http::Response json_response(int status, const Json& body) {
    return {.status = status, .headers = {{"Content-Type", "application/json"}}, .body = body.dump()};
}

}  // namespace orders
