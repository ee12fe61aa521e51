#include <algorithm>
#include <array>

#include <holdfast/objects/fault.hpp>

namespace holdfast::objects {
namespace {

struct FaultForm {
    Fault fault;
    ErrorKind kind;
    ErrorCode code;
};

constexpr std::array<FaultForm, 14> fault_forms{{
    {Fault::transient, ErrorKind::transient, ErrorCode::other},
    {Fault::throttled, ErrorKind::throttled, ErrorCode::other},
    {Fault::outage, ErrorKind::throttled, ErrorCode::circuit_open},
    {Fault::unknown_outcome, ErrorKind::unknown_outcome, ErrorCode::other},
    {Fault::changed, ErrorKind::transient, ErrorCode::conflict},
    {Fault::vanished, ErrorKind::permanent, ErrorCode::not_found},
    {Fault::archived, ErrorKind::rejected, ErrorCode::conflict},
    {Fault::lost_race, ErrorKind::permanent, ErrorCode::conflict},
    {Fault::upload_gone, ErrorKind::transient, ErrorCode::not_found},
    {Fault::chunks_gone, ErrorKind::transient, ErrorCode::invalid_input},
    {Fault::unsafe_name, ErrorKind::rejected, ErrorCode::invalid_input},
    {Fault::disk_full, ErrorKind::transient, ErrorCode::store_full},
    {Fault::permanent, ErrorKind::permanent, ErrorCode::other},
    {Fault::cancelled, ErrorKind::cancelled, ErrorCode::other},
}};

}  // namespace

Fault fault_of(const Error& error) {
    for (const ErrorCode code : {error.code, ErrorCode::other}) {
        for (const FaultForm& form : fault_forms) {
            if (form.kind == error.kind && form.code == code) {
                return form.fault;
            }
        }
    }
    return error.kind == ErrorKind::refused ? Fault::throttled : Fault::permanent;
}

Error to_error(Fault fault, std::string message) {
    const FaultForm& form = *std::ranges::find(fault_forms, fault, &FaultForm::fault);
    return {form.kind, std::move(message), form.code};
}

}  // namespace holdfast::objects
