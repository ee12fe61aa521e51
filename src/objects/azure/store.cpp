#include "objects/azure/store.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <holdfast/objects/crc64.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "http/url.hpp"
#include "objects/azure/metadata.hpp"
#include "objects/bytes.hpp"
#include "objects/cloud/text.hpp"

namespace holdfast::objects {
namespace {

constexpr std::string_view azure_metadata_prefix = "x-ms-meta-";

/// The CRC in a record of the form "CRC SIZE TIME PROOF". Programs that change a blob often keep its
/// metadata, so the record counts only for a blob of that size which was written at about that time.
std::optional<std::uint64_t> recorded_crc64(std::string_view record, const Object& object) {
    constexpr std::chrono::minutes clock_tolerance{15};
    const auto fields = split(record, ' ');
    const auto time = fields.size() == 4 ? parse_time(fields[2]) : std::nullopt;
    const bool current =
        time && fields[1] == std::to_string(object.size) && object.written <= *time + clock_tolerance;
    return current ? crc64_from_s3(fields[0]) : std::nullopt;
}

/// Fills in what listings and headers both give, once the metadata is there.
void describe_blob(Object& object, std::string_view md5, std::string_view tier) {
    if (const std::string sum = from_base64(md5); sum.size() == 16) {
        object.md5 = hex(sum);
        object.md5_is_certain = true;
    }
    object.archived = tier == "Archive";
    const auto& metadata = object.attributes.metadata;
    if (const auto recorded = metadata.find(crc64_metadata); recorded != metadata.end()) {
        object.crc64 = recorded_crc64(recorded->second, object);
    }
}

}  // namespace

Result<Object> listed_blob(pugi::xml_node blob) {
    const pugi::xml_node name = blob.child("Name");
    const pugi::xml_node properties = blob.child("Properties");
    const auto size = parse_number<std::uint64_t>(properties.child_value("Content-Length"));
    if (!size || !name) {
        return fail(to_error(Fault::transient, "the listing has an entry without a name or size"));
    }
    Object object{.key = name.attribute("Encoded").as_bool() ? http::percent_decode(name.child_value())
                                                             : name.child_value(),
                  .size = *size,
                  .version = unquoted(properties.child_value("Etag")),
                  .written = parse_time(properties.child_value("Last-Modified")).value_or(FileTime{})};
    for (const char* header : content_headers) {
        if (const std::string_view value = properties.child_value(header); !value.empty()) {
            object.attributes.headers.emplace(lower_case(header), value);
        }
    }
    for (const pugi::xml_node entry : blob.child("Metadata").children()) {
        if (entry.type() == pugi::node_element) {
            object.attributes.metadata.emplace(from_azure_name(lower_case(entry.name())),
                                               entry.child_value());
        }
    }
    describe_blob(object, properties.child_value("Content-MD5"), properties.child_value("AccessTier"));
    return object;
}

std::string AzureStore::identity() const {
    return fmt::format("{}/{}", service_.bucket_url(), service_.root().prefix);
}

Capabilities AzureStore::capabilities() const {
    return {.max_chunk_bytes = std::uint64_t{4000} << 20,
            .max_chunks = 50'000,
            .lists_attributes = true,
            .presigns = true,
            .fetches = true};
}

Result<> AzureStore::check_key(std::string_view key) const {
    const std::string whole = service_.root().prefix + std::string(key);
    HOLDFAST_TRY(check_stays_inside(key.empty() ? key : whole));
    if (!is_utf8(whole)) {
        return fail(unsafe_name("is not UTF-8"));
    }
    if (std::ranges::any_of(whole, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; })) {
        return fail(unsafe_name("holds a control character, which Azure refuses"));
    }
    if (whole.find('\\') != std::string::npos) {
        return fail(unsafe_name("holds a backslash, which Azure would turn into a slash"));
    }
    if (whole.ends_with('.') || whole.find("./") != std::string::npos) {
        return fail(unsafe_name("has a part that ends in a dot, which Azure may drop"));
    }
    if (std::ranges::count_if(whole, [](unsigned char byte) { return byte < 0x80 || byte >= 0xc0; }) > 1024) {
        return fail(unsafe_name("is over 1,024 characters"));
    }
    return std::ranges::count(whole, '/') >= 254 ? fail(unsafe_name("has over 254 parts")) : Result<>();
}

Result<Page> AzureStore::list(const ListRequest& request, const Control& control) {
    Call call{.query =
                  fmt::format("restype=container&comp=list&include=metadata&maxresults={}", request.limit)};
    if (const std::string& prefix = service_.root().prefix; !prefix.empty()) {
        call.query += "&prefix=" + encode_component(prefix);
    }
    if (!request.position.empty()) {
        call.query += "&marker=" + encode_component(request.position);
    }
    const Reply reply = HOLDFAST_TRY(service_.send(call, control));
    const Document listing = HOLDFAST_TRY(Document::parse(reply.response.body, "EnumerationResults"));
    Page page;
    for (const pugi::xml_node blob : listing.root().child("Blobs").children("Blob")) {
        page.objects.push_back(HOLDFAST_TRY(listed_blob(blob)));
    }
    if (const std::string_view marker = listing.root().child_value("NextMarker"); !marker.empty()) {
        page.next = marker;
    }
    return as_requested(std::move(page), request);
}

void AzureStore::describe(Object& object, const Reply& reply) const {
    for (const http::Header& header : reply.response.headers) {
        if (const std::string name = lower_case(header.name); name.starts_with(azure_metadata_prefix)) {
            object.attributes.metadata.emplace(from_azure_name(name.substr(azure_metadata_prefix.size())),
                                               header.value);
        }
    }
    describe_blob(object, reply.header("Content-MD5"), reply.header("x-ms-access-tier"));
}

Proof AzureStore::proof_of(const Reply& reply) const {
    const std::string_view recorded = reply.header(std::string(azure_metadata_prefix) + crc64_metadata);
    for (const Proof proof : {Proof::object_crc64, Proof::chunk_crc64, Proof::chunk_md5}) {
        if (recorded.ends_with(to_string(proof))) {
            return proof;
        }
    }
    return Proof::fetched;
}

Result<std::string> AzureStore::presign(const Object& object, Duration validity) {
    return service_.presign(object.key, validity);
}

http::Headers AzureStore::headers_of(const Write& write, std::uint64_t crc64, Proof proof) const {
    http::Headers headers = content_headers_of(write, "x-ms-blob-");
    auto metadata = metadata_of(write, rfc3339_text);
    metadata[crc64_metadata] = fmt::format("{} {} {} {}", crc64_to_s3(crc64), write.size,
                                           seconds_text(service_.now()), to_string(proof));
    if (write.size == 0 && write.key.ends_with('/')) {
        // Without it, an account with a hierarchical namespace would make a file where the folder belongs.
        metadata[folder_metadata] = "true";
    }
    for (const auto& [name, value] : metadata) {
        headers.push_back({std::string(azure_metadata_prefix) + to_azure_name(name), to_azure_value(value)});
    }
    if (!write.storage_class.empty()) {
        headers.push_back({"x-ms-access-tier", write.storage_class});
    }
    headers.push_back(condition_of(write));
    return headers;
}

Result<std::pair<Reply, Proof>> AzureStore::send_checked(const std::function<Call(bool)>& make,
                                                         const Control& control) {
    if (!lacks_crc64_) {
        Call call = make(true);
        const std::string sum = crc64_to_azure(call.payload->crc64);
        call.headers.insert(call.headers.end(),
                            {{"Content-Type", "application/octet-stream"}, {azure_crc64_header, sum}});
        Reply reply = HOLDFAST_TRY(service_.exchange(call, control));
        if (reply.code != "FeatureNotSupported" && reply.code != "UnsupportedHeader") {
            reply = HOLDFAST_TRY(service_.accepted(call, std::move(reply)));
            // Azurite checks the sum of a whole blob, but repeats only that of a block.
            const std::string_view confirmed = reply.header(azure_crc64_header);
            if (confirmed != sum && !(confirmed.empty() && call.creates)) {
                return fail(to_error(Fault::transient, "the server did not confirm the checksum"));
            }
            return std::pair(std::move(reply), call.creates ? Proof::object_crc64 : Proof::chunk_crc64);
        }
    }
    Call call = make(false);
    call.headers.insert(call.headers.end(), {{"Content-Type", "application/octet-stream"},
                                             {"Content-MD5", HOLDFAST_TRY(content_md5(*call.payload))}});
    Reply reply = HOLDFAST_TRY(service_.send(call, control));
    lacks_crc64_ = true;
    return std::pair(std::move(reply), Proof::chunk_md5);
}

Result<Written> AzureStore::put_once(const Write& write, const Payload& payload, const Control& control) {
    const auto make = [&](bool by_crc64) {
        Call call{
            .method = "PUT",
            .key = write.key,
            .headers = headers_of(write, payload.crc64, by_crc64 ? Proof::object_crc64 : Proof::chunk_md5),
            .payload = &payload,
            .creates = true};
        call.headers.push_back({"x-ms-blob-type", "BlockBlob"});
        return call;
    };
    const auto [reply, proof] = HOLDFAST_TRY(send_checked(make, control));
    return Written{HOLDFAST_TRY(version_in(reply.response.headers)), payload.crc64, proof};
}

Result<std::shared_ptr<ObjectStore>> open_azure_store(CloudRoot root, const AccessOptions& access) {
    AzureAuthorizer authorizer = HOLDFAST_TRY(AzureAuthorizer::create(access));
    return std::make_shared<AzureStore>(HOLDFAST_TRY(Clients::create("")), std::move(root),
                                        std::move(authorizer), *access.clock);
}

}  // namespace holdfast::objects
