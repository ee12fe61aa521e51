#pragma once

// Reading the JSON that ops keeps in a store's notes. A member that is missing or of another type throws.

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <holdfast/core/result.hpp>
#include <holdfast/policy/breaker.hpp>

#include "core/stored_time.hpp"
#include "core/thrown.hpp"

namespace holdfast::ops {

[[nodiscard]] inline std::string text_at(const boost::json::value& value, std::string_view key) {
    return std::string(value.at(key).as_string());
}

template <class Number = std::uint64_t>
[[nodiscard]] Number number_at(const boost::json::value& value, std::string_view key) {
    return value.at(key).to_number<Number>();
}

[[nodiscard]] inline WallTime time_at(const boost::json::value& value, std::string_view key) {
    return stored_time(Duration{number_at<std::int64_t>(value, key)});
}

[[nodiscard]] inline policy::BreakerState breaker_state_at(const boost::json::value& value) {
    return policy::parse_breaker_state(text_at(value, "state")).value();
}

/// What `read` makes of `text`.
template <class Read>
[[nodiscard]] auto read_stored(std::string_view what, std::string_view text, Read read)
    -> Result<decltype(read(boost::json::value()))> {
    try {
        return read(boost::json::parse(text));
    } catch (...) {
        return fail(error_of_throw(ErrorKind::permanent).within("cannot read " + std::string(what)));
    }
}

}  // namespace holdfast::ops
