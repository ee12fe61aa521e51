// S3's multipart uploads.

#include <algorithm>

#include <fmt/core.h>

#include <holdfast/core/log.hpp>
#include <holdfast/objects/crc64.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "objects/bytes.hpp"
#include "objects/cloud/text.hpp"
#include "objects/s3/store.hpp"

namespace holdfast::objects {
namespace {

/// An Upload's id is the server's, after one of these, which says how its parts are checked.
constexpr std::string_view crc64_upload = "crc64:";
constexpr std::string_view md5_upload = "md5:";

std::string upload_query(const Upload& upload) {
    return "uploadId=" + encode_component(upload.id.substr(upload.id.find(':') + 1));
}

template <class T>
bool is_upload_gone(const Result<T>& result) {
    return !result && fault_of(result.error()) == Fault::upload_gone;
}

std::string parts_document(std::span<const Chunk> chunks, bool with_crc64) {
    std::string document = R"(<CompleteMultipartUpload xmlns="http://s3.amazonaws.com/doc/2006-03-01/">)";
    for (const Chunk& chunk : chunks) {
        document +=
            fmt::format(R"(<Part><PartNumber>{}</PartNumber><ETag>"{}"</ETag>)", chunk.index + 1, chunk.tag);
        if (with_crc64) {
            document += fmt::format("<ChecksumCRC64NVME>{}</ChecksumCRC64NVME>", crc64_to_s3(chunk.crc64));
        }
        document += "</Part>";
    }
    return document + "</CompleteMultipartUpload>";
}

}  // namespace

Result<Upload> S3Store::begin(const Write& write, std::uint64_t chunk_bytes, const Control& control) {
    HOLDFAST_TRY(check_key(write.key));
    const http::Headers offer{{"x-amz-checksum-algorithm", "CRC64NVME"},
                              {"x-amz-checksum-type", "FULL_OBJECT"}};
    const Reply reply = HOLDFAST_TRY(offer_crc64({.method = "POST",
                                                  .key = write.key,
                                                  .query = "uploads=",
                                                  .headers = headers_of(write),
                                                  .creates = true},
                                                 offer, crc64_support_, control));
    const auto result = Document::parse(reply.response.body, "InitiateMultipartUploadResult");
    const std::string id = result ? result->root().child_value("UploadId") : "";
    if (id.empty()) {
        return fail(to_error(Fault::unknown_outcome, "the server's reply names no upload"));
    }
    const bool heeded = reply.header(offer.front().name) == offer.front().value;
    return Upload{std::string(heeded ? crc64_upload : md5_upload) + id, chunk_bytes};
}

Result<Chunk> S3Store::put_chunk(const Write& write, const Upload& upload, std::uint32_t index,
                                 const Payload& payload, const Control& control) {
    HOLDFAST_TRY(check_chunk(write, upload, index, payload));
    const bool with_crc64 = upload.id.starts_with(crc64_upload);
    const http::Header sum = with_crc64 ? http::Header{s3_crc64_header, crc64_to_s3(payload.crc64)}
                                        : http::Header{"Content-MD5", HOLDFAST_TRY(content_md5(payload))};
    const Reply reply =
        HOLDFAST_TRY(service_.send({.method = "PUT",
                                    .key = write.key,
                                    .query = fmt::format("partNumber={}&{}", index + 1, upload_query(upload)),
                                    .headers = {sum},
                                    .payload = &payload},
                                   control));
    if (with_crc64 && reply.header(sum.name) != sum.value) {
        return fail(to_error(Fault::transient, "the server did not confirm the part's checksum"));
    }
    return Chunk{index, payload.crc64, HOLDFAST_TRY(version_in(reply.response.headers))};
}

Result<Document> S3Store::list_parts(const std::string& key, const Upload& upload, std::string_view query,
                                     const Control& control) {
    const Reply reply = HOLDFAST_TRY(
        service_.send({.key = key, .query = fmt::format("{}&{}", query, upload_query(upload))}, control));
    return Document::parse(reply.response.body, "ListPartsResult");
}

Result<std::vector<std::uint32_t>> S3Store::missing(const Write& write, const Upload& upload,
                                                    std::span<const Chunk> recorded, const Control& control) {
    std::map<std::uint32_t, std::pair<std::string, std::uint64_t>> held;
    for (bool more = true; more;) {
        const std::uint32_t marker = held.empty() ? 0 : held.rbegin()->first;
        const Document page = HOLDFAST_TRY(
            list_parts(write.key, upload, fmt::format("part-number-marker={}", marker), control));
        for (const pugi::xml_node part : page.root().children("Part")) {
            held[part.child("PartNumber").text().as_uint()] = {unquoted(part.child_value("ETag")),
                                                               part.child("Size").text().as_ullong()};
        }
        more = page.root().child("IsTruncated").text().as_bool() && !held.empty() &&
               held.rbegin()->first > marker && held.size() < capabilities().max_chunks;
    }
    std::vector<std::uint32_t> lacking;
    for (const Chunk& chunk : recorded) {
        if (held[chunk.index + 1] !=
            std::pair(chunk.tag, chunk_length(write.size, upload.chunk_bytes, chunk.index))) {
            lacking.push_back(chunk.index);
        }
    }
    return lacking;
}

Result<Written> S3Store::commit_once(const Write& write, const Upload& upload, std::span<const Chunk> chunks,
                                     std::uint64_t crc64, const Control& control) {
    const bool with_crc64 = upload.id.starts_with(crc64_upload);
    const std::string document = parts_document(chunks, with_crc64);
    const std::string sum = crc64_to_s3(crc64);
    Call call{.method = "POST",
              .key = write.key,
              .query = upload_query(upload),
              .headers = {{"Content-Type", "application/xml"}, condition_of(write)},
              .body = document,
              .creates = true};
    if (with_crc64) {
        call.headers.insert(call.headers.end(), {{s3_crc64_header, sum},
                                                 {"x-amz-checksum-type", "FULL_OBJECT"},
                                                 {"x-amz-mp-object-size", std::to_string(write.size)}});
    }
    Reply reply = HOLDFAST_TRY(service_.exchange(call, control));
    if (reply.code == "ConditionalRequestConflict") {
        HOLDFAST_TRY(abort(write.key, upload, control));
        return fail(
            to_error(Fault::upload_gone, "S3 wants the upload redone, as another write met its commit"));
    }
    reply = HOLDFAST_TRY(service_.accepted(call, std::move(reply)));
    const auto result = Document::parse(reply.response.body, "CompleteMultipartUploadResult");
    std::string version = result ? unquoted(result->root().child_value("ETag")) : "";
    if (version.empty()) {
        return fail(
            to_error(Fault::unknown_outcome, "the server's reply does not say that the commit is done"));
    }
    if (!with_crc64) {
        return Written{std::move(version), crc64, Proof::chunk_md5};
    }
    const pugi::xml_node in_body = result->root().child("ChecksumCRC64NVME");
    const std::string_view confirmed = in_body.text() ? in_body.child_value() : reply.header(s3_crc64_header);
    if (!confirmed.empty() && confirmed != sum) {
        return fail(to_error(Fault::permanent, "the server made an object with another checksum"));
    }
    return Written{std::move(version), crc64, confirmed.empty() ? Proof::chunk_crc64 : Proof::object_crc64};
}

Result<> S3Store::abort(const std::string& key, const Upload& upload, const Control& control) {
    // A part that was on its way can outlive an abort.
    for (int tries = 0; tries < 3; ++tries) {
        const auto aborted =
            service_.send({.method = "DELETE", .key = key, .query = upload_query(upload)}, control);
        if (!aborted) {
            return is_upload_gone(aborted) ? Result<>() : fail(aborted.error());
        }
        const auto parts = list_parts(key, upload, "max-parts=1", control);
        if (!parts || !parts->root().child("Part")) {
            return {};
        }
    }
    return fail(to_error(Fault::transient, "the upload still has parts after it was aborted"));
}

Result<> S3Store::abort_orphans(const Write& write, std::span<const WallTime> begun, const Upload& keep,
                                const Control& control) {
    // The uploads to this very key come first, so one page is enough.
    const std::string key = service_.root().prefix + write.key;
    const Reply reply = HOLDFAST_TRY(service_.send(
        {.query = fmt::format("encoding-type=url&prefix={}&uploads=", encode_component(key))}, control));
    const Document listing = HOLDFAST_TRY(Document::parse(reply.response.body, "ListMultipartUploadsResult"));
    // A second is allowed for a server that cuts its times short.
    const Duration offset = service_.clock_offset_of(reply).value_or(Duration{}) - std::chrono::seconds{1};
    const bool encoded = encodes_keys(listing);
    std::vector<Upload> suspects;
    for (const pugi::xml_node entry : listing.root().children("Upload")) {
        const Upload upload{std::string(md5_upload) + entry.child_value("UploadId")};
        const auto initiated = parse_time(entry.child_value("Initiated"));
        const auto could_be_from = [&](WallTime call) {
            return initiated >= call + offset && initiated <= call + offset + std::chrono::minutes{1};
        };
        if (key_in(entry, encoded) != key || upload_query(upload) == upload_query(keep) ||
            std::ranges::none_of(begun, could_be_from)) {
            continue;
        }
        auto listed = list_parts(write.key, upload, "max-parts=1", control);
        if (is_upload_gone(listed)) {
            continue;
        }
        const Document parts = HOLDFAST_TRY(std::move(listed));
        // Few other tools ask for this checksum, so where the server shows it, it tells their uploads apart.
        const pugi::xml_node algorithm = parts.root().child("ChecksumAlgorithm");
        const bool foreign = algorithm && !keep.id.starts_with(md5_upload) &&
                             std::string_view(algorithm.child_value()) != "CRC64NVME";
        if (!foreign && !parts.root().child("Part")) {
            suspects.push_back(upload);
        }
    }
    if (suspects.size() > begun.size()) {
        log(LogLevel::warning, "an empty upload is left open, as it cannot be told from another program's",
            {{"key", key}});
        return {};
    }
    for (const Upload& orphan : suspects) {
        HOLDFAST_TRY(abort(write.key, orphan, control));
    }
    return {};
}

}  // namespace holdfast::objects
