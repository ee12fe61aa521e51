#include "pricing.hpp"

#include <algorithm>

namespace orders {

Basket Basket::parse(const std::string& body) {
    auto basket = holdfast::decode_json<Basket>(body).value();
    const auto sensible = [](const Line& line) {
        return line.sku.size() <= 64 && line.quantity >= 1 && line.quantity <= 1000;
    };
    if (basket.lines.empty() || basket.lines.size() > 100 || !std::ranges::all_of(basket.lines, sensible)) {
        throw BadResult(Error::invalid_input(
            "give 1 to 100 lines, each with a sku of up to 64 bytes and a quantity from 1 to 1000"));
    }
    return basket;
}

Pricing::Pricing(const Settings& settings, postgres::Pool pool, const policy::Catalog& catalog)
    : pool_(std::move(pool)),
      guard_(catalog.pipeline("price-cache").value()),
      cache_(settings["--cache-host"], holdfast::decode_json<int>(settings["--cache-port"]).value()) {}

std::int64_t Pricing::total(const Basket& basket, const holdfast::Deadline& deadline) {
    std::int64_t cents = 0;
    for (const Line& line : basket.lines) {
        cents += line.quantity * unit_price(line.sku, deadline);
    }
    return cents;
}

std::int64_t Pricing::unit_price(const std::string& sku, const holdfast::Deadline& deadline) {
    using Cached = std::optional<std::string>;
    const std::string key = "price:" + sku;
    const auto cached =
        guard_
            .run_or(
                {.operation = "get", .idempotent = true},
                [&](const policy::Attempt& attempt) { return cache_.get(key, attempt.deadline()); },
                [](const Error& /*cause*/) { return Result<Cached>(std::nullopt); })
            .value();
    if (const auto cents = holdfast::decode_json<std::int64_t>(cached.value.value_or(""))) {
        return *cents;
    }

    const auto rows = pool_
                          .query("select cents from products where sku = $1", {sku},
                                 {.deadline = deadline, .read_only = true})
                          .value();
    if (rows.empty()) {
        throw BadResult(Error::rejected("there is no product '" + sku + "'"));
    }
    if (!cached.degraded) {
        std::ignore =
            guard_.run({.operation = "put", .idempotent = true}, [&](const policy::Attempt& attempt) {
                return cache_.put(key, rows[0].text(0), attempt.deadline());
            });
    }
    return rows[0].integer(0);
}

}  // namespace orders
