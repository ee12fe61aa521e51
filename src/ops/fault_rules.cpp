#include "ops/fault_rules.hpp"

#include <algorithm>

#include "core/range.hpp"
#include "core/try.hpp"

namespace holdfast::ops {

Result<> Fault::validate() const {
    HOLDFAST_TRY(validate_range("the fault's count", count.value_or(1), 1, 1'000'000'000'000));
    HOLDFAST_TRY(validate_range("the fault's rate", rate, 0, 1));
    HOLDFAST_TRY(validate_range("the status", status, 200, 599));
    HOLDFAST_TRY(validate_duration("the time to wait", retry_after.value_or(Duration{})));
    if ((kind == Kind::latency) != (latency != Duration{})) {
        return fail(Error::invalid_input("a latency fault needs a latency, and no other kind takes one"));
    }
    return validate_range("the latency", latency, {}, std::chrono::hours{1});
}

Damage::Damage(const FaultPlan& plan, Fault::Kind cut, Fault::Kind flip, std::optional<std::uint64_t> size)
    : cuts_(plan.is(cut)), pending_(cuts_ || plan.is(flip)), random_(plan.random) {
    if (!pending_) {
        return;
    }
    offset_ = plan.fault->offset;
    if (size) {
        pending_ = *size > 0;
        offset_ = pending_ ? std::min(offset_.value_or(random_ % *size), *size - 1) : 0;
    }
}

std::size_t Damage::apply(std::span<char> bytes) {
    if (!pending_ || bytes.empty()) {
        return has_cut() ? 0 : bytes.size();
    }
    const std::uint64_t offset = offset_.value_or(random_ % bytes.size());
    if (offset >= bytes.size()) {
        offset_ = offset - bytes.size();
        return bytes.size();
    }
    pending_ = false;
    if (cuts_) {
        return offset;
    }
    bytes[offset] = static_cast<char>(~bytes[offset]);
    return bytes.size();
}

Result<> FaultRules::add(Fault fault) {
    constexpr std::size_t most = 1000;
    HOLDFAST_TRY(fault.validate());
    if (tcp_ && (fault.kind == Fault::Kind::status || !fault.method.empty())) {
        return fail(Error::invalid_input("raw TCP has no status and no method"));
    }
    const Lock lock(mutex_);
    HOLDFAST_TRY(validate_range("the number of faults", faults_.size() + 1, 1, most));
    faults_.push_back(std::move(fault));
    return {};
}

void FaultRules::clear() {
    const Lock lock(mutex_);
    faults_.clear();
    std::exchange(cleared_, {}).request_stop();
}

void FaultRules::disconnect() {
    const Lock lock(mutex_);
    std::exchange(disconnected_, {}).request_stop();
}

std::stop_token FaultRules::disconnected() {
    const Lock lock(mutex_);
    return disconnected_.get_token();
}

bool FaultRules::hits(Fault& fault) {
    if (fault.skip > 0) {
        --fault.skip;
        return false;
    }
    // The standard distributions differ between libraries, and a seed must mean the same everywhere.
    if (fault.rate < 1 && static_cast<double>(random_() >> 11) * 0x1p-53 >= fault.rate) {
        return false;
    }
    if (fault.count) {
        --*fault.count;
    }
    ++counts_.faults;
    return true;
}

FaultPlan FaultRules::plan(std::string_view method, std::string_view text, bool has_body) {
    const Lock lock(mutex_);
    ++counts_.requests;
    FaultPlan plan{.cleared = cleared_.get_token()};
    for (Fault& fault : faults_) {
        const bool adds_latency = fault.kind == Fault::Kind::latency;
        const bool matches = (fault.method.empty() || fault.method == method) &&
                             text.find(fault.match) != std::string_view::npos &&
                             (has_body || fault.kind != Fault::Kind::flip_request);
        if (!matches || (plan.fault && !adds_latency) || !hits(fault)) {
            continue;
        }
        plan.latency += fault.latency;
        if (!adds_latency) {
            plan.fault = fault;
            plan.random = random_();
        }
    }
    faults_.remove_if([](const Fault& fault) { return fault.count == 0U; });
    return plan;
}

std::optional<std::stop_token> FaultRules::total_black_hole() {
    const Lock lock(mutex_);
    const bool found = std::ranges::any_of(faults_, [](const Fault& fault) {
        return fault.kind == Fault::Kind::black_hole && !fault.count && fault.rate == 1 && fault.skip == 0 &&
               fault.match.empty();
    });
    return found ? std::optional(cleared_.get_token()) : std::nullopt;
}

ChaosStats FaultRules::stats() {
    const Lock lock(mutex_);
    return {counts_.requests, counts_.faults, request_bytes, reply_bytes};
}

std::size_t FaultRules::size() {
    const Lock lock(mutex_);
    return faults_.size();
}

}  // namespace holdfast::ops
