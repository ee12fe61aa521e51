#pragma once

#include "price_cache.hpp"
#include "service.hpp"

namespace orders {

struct Line {
    std::string sku;
    std::int64_t quantity = 0;

    NLOHMANN_DEFINE_TYPE_INTRUSIVE(Line, sku, quantity)
};

/// What a customer asks for.
struct Basket {
    std::vector<Line> lines;

    /// Throws BadResult for a body that is malformed or past a limit.
    [[nodiscard]] static Basket parse(const std::string& body);

    NLOHMANN_DEFINE_TYPE_INTRUSIVE(Basket, lines)
};

/// The database has the prices. The cache only makes them quicker, so it is bypassed when slow or down.
class Pricing {
public:
    Pricing(const Settings& settings, postgres::Pool pool, const policy::Catalog& catalog);

    /// In cents. Throws BadResult: `rejected` for a product that does not exist.
    [[nodiscard]] std::int64_t total(const Basket& basket, const holdfast::Deadline& deadline);

private:
    [[nodiscard]] std::int64_t unit_price(const std::string& sku, const holdfast::Deadline& deadline);

    postgres::Pool pool_;
    policy::Pipeline guard_;
    PriceCache cache_;
};

}  // namespace orders
