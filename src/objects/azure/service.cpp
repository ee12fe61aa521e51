#include "objects/azure/service.hpp"

#include <array>

#include "core/try.hpp"

namespace holdfast::objects {
namespace {

constexpr auto azure_faults = std::to_array<std::pair<std::string_view, Fault>>({
    {"AuthenticationFailed", Fault::outage},
    {"BlobAlreadyExists", Fault::lost_race},
    {"BlobArchived", Fault::archived},
    {"BlobBeingRehydrated", Fault::archived},
    {"BlobNotFound", Fault::vanished},
    {"ContainerNotFound", Fault::permanent},
    {"Crc64Mismatch", Fault::transient},
    {"InvalidAuthenticationInfo", Fault::outage},
    // Another tool has staged blocks whose ids have another length. A new upload adapts to them.
    {"InvalidBlobOrBlock", Fault::upload_gone},
    {"InvalidBlockList", Fault::chunks_gone},
    {"InvalidUri", Fault::unsafe_name},
    {"Md5Mismatch", Fault::transient},
    {"OperationTimedOut", Fault::throttled},
    {"ServerBusy", Fault::throttled},
});

}  // namespace

Result<std::string> AzureService::address(const Call& call, http::Request& request) const {
    request.url = url_of(call);
    // The first version that has the Cold tier.
    request.headers.push_back({"x-ms-version", "2021-12-02"});
    HOLDFAST_TRY(authorizer_.authorize(request, clock_offset()));
    return "";
}

bool AzureService::adapt(const http::Request& sent, const std::string& /*region*/, const Reply& reply) {
    return (reply.response.status == 401 || fault_of_code(reply) == Fault::outage) &&
           authorizer_.expired(sent);
}

std::optional<Fault> AzureService::fault_of_code(const Reply& reply) const {
    const int status = reply.response.status;
    if (reply.code == "SourceConditionNotMet" || (reply.code == "CannotVerifyCopySource" && status == 412)) {
        return Fault::changed;
    }
    if (reply.code == "CannotVerifyCopySource") {
        return status == 429 || status == 503 ? Fault::throttled : Fault::permanent;
    }
    return reply.code.starts_with("Lease") ? Fault::permanent : fault_in(azure_faults, reply.code);
}

}  // namespace holdfast::objects
