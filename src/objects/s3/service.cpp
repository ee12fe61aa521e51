#include "objects/s3/service.hpp"

#include <array>

#include <fmt/core.h>

#include "core/try.hpp"

namespace holdfast::objects {
namespace {

constexpr auto s3_faults = std::to_array<std::pair<std::string_view, Fault>>({
    {"BadDigest", Fault::transient},
    {"ConditionalRequestConflict", Fault::transient},
    {"ExpiredToken", Fault::outage},
    {"IncompleteBody", Fault::transient},
    {"InvalidAccessKeyId", Fault::outage},
    {"InvalidObjectState", Fault::archived},
    {"InvalidPart", Fault::chunks_gone},
    {"InvalidToken", Fault::outage},
    {"InvalidTokenId", Fault::outage},
    {"KeyTooLongError", Fault::unsafe_name},
    // The list of parts has no checksum, and may have been damaged on its way.
    {"MalformedXML", Fault::transient},
    {"NoSuchBucket", Fault::permanent},
    {"NoSuchKey", Fault::vanished},
    {"NoSuchUpload", Fault::upload_gone},
    {"OperationAborted", Fault::transient},
    {"PreconditionFailed", Fault::lost_race},
    {"QuotaExceeded", Fault::disk_full},
    {"RequestTimeTooSkewed", Fault::outage},
    {"RequestTimeout", Fault::transient},
    {"SignatureDoesNotMatch", Fault::outage},
    {"SlowDown", Fault::throttled},
    {"TokenRefreshRequired", Fault::outage},
    {"XAmzContentChecksumMismatch", Fault::transient},
    {"XMinioAdminBucketQuotaExceeded", Fault::disk_full},
    {"XMinioInvalidObjectName", Fault::unsafe_name},
    {"XMinioInvalidResourceName", Fault::unsafe_name},
    {"XMinioObjectExistsAsDirectory", Fault::unsafe_name},
    {"XMinioServerNotInitialized", Fault::outage},
});

/// The region that a refusal names, if it is fit to be part of a host's name.
std::string region_in(const Reply& reply) {
    std::string region(reply.header("x-amz-bucket-region"));
    if (const auto error = Document::parse(reply.response.body, "Error"); error && region.empty()) {
        region = error->root().child_value("Region");
    }
    const bool fit = region.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
    return fit ? region : "";
}

}  // namespace

std::string S3Service::region() const {
    const Lock lock(mutex_);
    return region_;
}

std::string S3Service::bucket_url() const {
    const std::string& bucket = root().bucket;
    const std::string& style = authorizer_.addressing_style();
    std::string url = endpoint();
    // A dot would not match the certificate's wildcard, and the rest cannot be in a host's name.
    const bool fits_host =
        bucket.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
    const bool in_host = style == "virtual" || (style != "path" && url.empty() && fits_host);
    if (url.empty()) {
        const std::string name = region();
        url = fmt::format("https://s3.{}.amazonaws.com{}", name, name.starts_with("cn-") ? ".cn" : "");
    }
    return in_host ? url.insert(url.find("://") + 3, bucket + ".") : url + "/" + bucket;
}

Result<std::string> S3Service::address(const Call& call, http::Request& request) const {
    std::string signed_for = region();
    request.url = url_of(call);
    HOLDFAST_TRY(authorizer_.authorize(request, {signed_for, clock_offset()}));
    return signed_for;
}

Result<std::string> S3Service::presign(const std::string& key, Duration validity) const {
    return authorizer_.presign(url_of({.key = key}), validity, {region(), clock_offset()});
}

bool S3Service::adapt(const http::Request& sent, const std::string& region, const Reply& reply) {
    const int status = reply.response.status;
    if (status == 301 || status == 307 || status == 400) {
        if (std::string named = region_in(reply); !named.empty() && named != region) {
            const Lock lock(mutex_);
            region_ = std::move(named);
            return true;
        }
    }
    const bool credential_refused = (status == 400 || status == 403) && fault_of_code(reply) == Fault::outage;
    // The reply to a HEAD does not say that the token has expired.
    return (credential_refused || (status == 400 && sent.method == "HEAD" && reply.code.empty())) &&
           authorizer_.expired(sent);
}

std::optional<Fault> S3Service::fault_of_code(const Reply& reply) const {
    // What a failed condition means depends on the request, and so is left to the status where there is one.
    return reply.response.status == 412 ? std::nullopt : fault_in(s3_faults, reply.code);
}

}  // namespace holdfast::objects
