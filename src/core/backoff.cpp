#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <holdfast/core/backoff.hpp>
#include <holdfast/core/units.hpp>

#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast {
namespace {

bool take_prefix(std::string_view& text, std::string_view prefix) {
    const bool found = text.starts_with(prefix);
    text.remove_prefix(found ? prefix.size() : 0);
    return found;
}

}  // namespace

Duration Backoff::after(std::uint64_t failures, double random) const {
    auto wait = static_cast<double>(delay.count());
    if (kind == Kind::exponential) {
        const auto doublings = static_cast<int>(std::clamp<std::uint64_t>(failures, 1, 64) - 1);
        wait = std::min(std::ldexp(wait, doublings), static_cast<double>(std::max(cap, delay).count()));
    }
    return Duration{std::llround(wait * (1 - jitter * random))};
}

Result<> Backoff::validate() const {
    HOLDFAST_TRY(validate_duration("the backoff's delay", delay));
    HOLDFAST_TRY(validate_duration("the backoff's cap", cap));
    if (std::isnan(jitter) || jitter < 0 || jitter > 1) {
        return fail(
            Error::invalid_input(fmt::format("the backoff's jitter must be from 0 to 1, not {}", jitter)));
    }
    return {};
}

Result<Backoff> parse_backoff(std::string_view text) {
    Backoff backoff;
    auto parts = split(text, ',');
    if (take_prefix(parts.front(), "exponential:")) {
        backoff.kind = Backoff::Kind::exponential;
    } else {
        take_prefix(parts.front(), "fixed:");
    }
    const auto malformed = fail(Error::invalid_input(fmt::format(
        "'{}' is not a backoff: write it like 5s or exponential:1s,cap=5m,jitter=0.5", printable(text))));
    const auto delay = parse_duration(parts.front());
    if (!delay) {
        return malformed;
    }
    backoff.delay = *delay;
    for (std::size_t index = 1; index < parts.size(); ++index) {
        std::string_view setting = trim(parts[index]);
        if (take_prefix(setting, "cap=")) {
            backoff.cap = HOLDFAST_TRY(parse_duration(setting));
        } else if (take_prefix(setting, "jitter=") && parse_number<double>(setting)) {
            backoff.jitter = *parse_number<double>(setting);
        } else {
            return malformed;
        }
    }
    HOLDFAST_TRY(backoff.validate());
    return backoff;
}

Result<RetryCycle> parse_retry_cycle(std::string_view text) {
    auto parts = split(trim(text), '/');
    const auto attempts = parts.size() == 2 && take_prefix(parts[0], "R")
                              ? parse_number<std::uint32_t>(parts[0])
                              : std::nullopt;
    if (attempts.value_or(0) == 0) {
        return fail(Error::invalid_input(
            fmt::format("'{}' is not a retry cycle: write it like R3/PT5M, for 3 attempts 5 minutes apart",
                        printable(text))));
    }
    const Duration delay = HOLDFAST_TRY(parse_iso_duration(parts[1]));
    return RetryCycle{.attempts = *attempts, .backoff = {.delay = delay}};
}

}  // namespace holdfast
