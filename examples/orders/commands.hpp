#pragma once

// The changes that customers ask for. Each commits with its audit entry, its event and its stored reply.

#include "pricing.hpp"

namespace orders {

[[nodiscard]] Result<http::Response> submit_quote(postgres::Transaction& transaction,
                                                  const std::string& tenant, const Basket& basket,
                                                  std::int64_t cents);
[[nodiscard]] Result<http::Response> accept_quote(postgres::Transaction& transaction,
                                                  const std::string& tenant, const std::string& quote);
[[nodiscard]] Result<http::Response> create_order(postgres::Transaction& transaction,
                                                  const std::string& tenant, const std::string& quote);

}  // namespace orders
