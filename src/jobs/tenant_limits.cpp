#include "jobs/tenant_limits.hpp"

#include <holdfast/policy/aimd.hpp>

#include "core/range.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "jobs/names.hpp"

namespace holdfast {

Result<> Tier::validate() const {
    constexpr std::uint32_t highest = detail::highest_tenant_limit;
    HOLDFAST_TRY(validate_range("the weight", weight, 1, 1000));
    HOLDFAST_TRY(validate_range("the concurrency", concurrency, 0, highest));
    HOLDFAST_TRY(validate_range("the rate", rate.max, 0, highest));
    HOLDFAST_TRY(validate_timeout("the rate's window", rate.window));
    HOLDFAST_TRY(validate_range("the headroom", headroom, 0, concurrency > 0 ? concurrency - 1 : highest));
    HOLDFAST_TRY(validate_range("the urgent priority", urgent_priority, 0, limits::priority));
    HOLDFAST_TRY(validate_range("the floor", adaptive.floor, 1, highest));
    return policy::AimdOptions{.decrease = adaptive.decrease,
                               .increase = adaptive.increase,
                               .window = adaptive.window,
                               .hold = adaptive.hold}
        .validate();
}

namespace detail {

Tier with_settings(Tier tier, const TenantSettings& settings) {
    tier.weight = settings.weight.value_or(tier.weight);
    tier.concurrency = settings.concurrency.value_or(tier.concurrency);
    tier.rate = settings.rate.value_or(tier.rate);
    tier.max_backlog = settings.max_backlog.value_or(tier.max_backlog);
    return tier;
}

Result<> validate_settings(const TenantSettings& settings) {
    HOLDFAST_TRY(validate_label("the tier's name", settings.tier));
    return with_settings({}, settings).validate();
}

std::uint32_t ceiling_of(const Tier& limits) {
    return limits.adaptive.of == Adaptation::Of::concurrency ? limits.concurrency : limits.rate.max;
}

Tier limits_in_force(Tier limits, std::uint32_t adapted, std::uint32_t pinned) {
    const Adaptation::Of of = limits.adaptive.of;
    std::uint32_t& limit = of == Adaptation::Of::concurrency ? limits.concurrency : limits.rate.max;
    if (pinned > 0) {
        limit = pinned;
    } else if (adapted > 0 && of != Adaptation::Of::nothing) {
        limit = limit > 0 ? std::min(limit, adapted) : adapted;
    }
    return limits;
}

Error backlog_error(std::string_view tenant, Duration cooldown) {
    const Duration wait = std::max(cooldown, Duration{1000});
    return {.kind = ErrorKind::refused,
            .message = fmt::format("tenant '{}' would be over its backlog quota; try again in {}",
                                   printable(tenant), format_duration(wait)),
            .code = ErrorCode::rate_limited,
            .retry_after = wait};
}

Result<QueueRate> parse_rate(std::string_view text) {
    const auto parts = split(text, '/');
    const auto count = parse_number<std::uint32_t>(parts.front());
    if (!count || parts.size() != (count == 0U ? parts.size() : 2)) {
        return fail(Error::invalid_input("write a rate like 100/1m or 5/s, or 0 for none"));
    }
    if (count == 0U) {
        return QueueRate{};
    }
    const bool bare_unit = parts[1].find_first_of("0123456789") == std::string_view::npos;
    return QueueRate{.max = *count,
                     .window = HOLDFAST_TRY(parse_duration((bare_unit ? "1" : "") + std::string(parts[1])))};
}

std::string format_rate(const QueueRate& rate) {
    return rate.max > 0 ? fmt::format("{}/{}", rate.max, format_duration(rate.window)) : "0";
}

}  // namespace detail
}  // namespace holdfast
