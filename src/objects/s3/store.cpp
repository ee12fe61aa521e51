#include "objects/s3/store.hpp"

#include <fmt/core.h>

#include <holdfast/objects/crc64.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "objects/bytes.hpp"
#include "objects/cloud/text.hpp"

namespace holdfast::objects {
namespace {

constexpr std::string_view s3_metadata_prefix = "x-amz-meta-";

}  // namespace

std::string md5_in_etag(const std::string& etag) {
    return etag.size() == 32 && etag.find_first_not_of("0123456789abcdef") == std::string::npos ? etag : "";
}

bool is_archive_class(std::string_view storage_class) {
    return storage_class == "GLACIER" || storage_class == "DEEP_ARCHIVE";
}

std::string S3Store::identity() const {
    // A bucket of AWS has one name in all regions.
    const std::string base = service_.endpoint().empty() ? "s3:/" : service_.endpoint();
    return fmt::format("{}/{}/{}", base, service_.root().bucket, service_.root().prefix);
}

Capabilities S3Store::capabilities() const {
    return {.min_chunk_bytes = std::uint64_t{5} << 20,
            .max_chunk_bytes = std::uint64_t{5} << 30,
            .max_chunks = 10'000,
            .presigns = true};
}

Result<> S3Store::check_key(std::string_view key) const {
    const std::string whole = service_.root().prefix + std::string(key);
    HOLDFAST_TRY(check_stays_inside(key.empty() ? key : whole));
    if (!is_utf8(whole)) {
        return fail(unsafe_name("is not UTF-8"));
    }
    return whole.size() > 1024 ? fail(unsafe_name("is over 1,024 bytes")) : Result<>();
}

void S3Store::describe(Object& object, const Reply& reply) const {
    for (const http::Header& header : reply.response.headers) {
        if (const std::string name = lower_case(header.name); name.starts_with(s3_metadata_prefix)) {
            object.attributes.metadata.emplace(name.substr(s3_metadata_prefix.size()), header.value);
        }
    }
    object.crc64 = crc64_from_s3(reply.header(s3_crc64_header));
    object.md5 = md5_in_etag(object.version);
    const std::string_view encryption = reply.header("x-amz-server-side-encryption");
    object.md5_is_certain = !object.md5.empty() &&
                            (encryption.empty() || (encryption == "AES256" && service_.endpoint().empty())) &&
                            reply.header("x-amz-server-side-encryption-customer-algorithm").empty();
    // This is where rclone keeps the MD5 of an object that it sent in parts.
    if (const std::string md5 = from_base64(reply.header("x-amz-meta-md5chksum"));
        object.md5.empty() && md5.size() == 16) {
        object.md5 = hex(md5);
    }
    object.archived = (is_archive_class(reply.header("x-amz-storage-class")) ||
                       !reply.header("x-amz-archive-status").empty()) &&
                      reply.header("x-amz-restore").find("expiry-date") == std::string_view::npos;
}

Proof S3Store::proof_of(const Reply& reply) const {
    return reply.header(s3_crc64_header).empty() ? Proof::chunk_md5 : Proof::object_crc64;
}

Result<std::string> S3Store::presign(const Object& object, Duration validity) {
    return service_.presign(object.key, validity);
}

http::Headers S3Store::headers_of(const Write& write) {
    http::Headers headers = content_headers_of(write, "");
    for (const auto& [name, value] : metadata_of(write, seconds_text)) {
        headers.push_back({std::string(s3_metadata_prefix) + name, value});
    }
    if (!write.storage_class.empty()) {
        headers.push_back({"x-amz-storage-class", write.storage_class});
    }
    return headers;
}

Result<Reply> S3Store::offer_crc64(Call call, const http::Headers& offer, Crc64Support support,
                                   const Control& control) {
    if (support == Crc64Support::absent) {
        return service_.send(call, control);
    }
    call.headers.insert(call.headers.end(), offer.begin(), offer.end());
    Reply reply = HOLDFAST_TRY(service_.exchange(call, control));
    const bool not_understood =
        reply.response.status == 501 || reply.code == "InvalidRequest" || reply.code == "InvalidArgument";
    if (not_understood && support == Crc64Support::unknown) {
        call.headers.resize(call.headers.size() - offer.size());
        reply = HOLDFAST_TRY(service_.send(call, control));
        crc64_support_ = Crc64Support::absent;
    } else if (reply.ok() && reply.header(offer.front().name) == offer.front().value) {
        crc64_support_ = Crc64Support::present;
    }
    return service_.accepted(call, std::move(reply));
}

Result<Written> S3Store::put_once(const Write& write, const Payload& payload, const Control& control) {
    Call call{.method = "PUT",
              .key = write.key,
              .headers = headers_of(write),
              .payload = &payload,
              .creates = true};
    call.headers.push_back(condition_of(write));
    // A server that lacks CRC-64 may ignore it, so an MD5 goes along until one has shown that it does not.
    const Crc64Support support = crc64_support_;
    if (support != Crc64Support::present) {
        call.headers.push_back({"Content-MD5", HOLDFAST_TRY(content_md5(payload))});
    }
    const std::string sum = crc64_to_s3(payload.crc64);
    const Reply reply =
        HOLDFAST_TRY(offer_crc64(std::move(call), {{s3_crc64_header, sum}}, support, control));
    std::string version = HOLDFAST_TRY(version_in(reply.response.headers));
    if (reply.header(s3_crc64_header) == sum) {
        return Written{std::move(version), payload.crc64, Proof::object_crc64};
    }
    if (support == Crc64Support::present) {
        crc64_support_ = Crc64Support::unknown;
        return fail(
            to_error(Fault::permanent, "the server took the object but did not confirm its checksum"));
    }
    return Written{std::move(version), payload.crc64, Proof::chunk_md5};
}

Result<std::shared_ptr<ObjectStore>> open_s3_store(CloudRoot root, const AccessOptions& access) {
    AwsAuthorizer authorizer = HOLDFAST_TRY(AwsAuthorizer::create(access));
    Clients clients = HOLDFAST_TRY(Clients::create(authorizer.ca_file()));
    return std::make_shared<S3Store>(std::move(clients), std::move(root), std::move(authorizer),
                                     *access.clock);
}

}  // namespace holdfast::objects
