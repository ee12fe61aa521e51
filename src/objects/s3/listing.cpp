// A position is the server's token. On S3 itself the last key before it follows, after a line break.

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/try.hpp"
#include "http/url.hpp"
#include "objects/cloud/text.hpp"
#include "objects/s3/store.hpp"

namespace holdfast::objects {
namespace {

std::string from_token(std::string_view token) {
    return "&continuation-token=" + encode_component(token);
}

/// MinIO's token holds a key and the id of a listing that it has cached. Without that listing, which a
/// restart or a pause of minutes takes away, it can leave keys out and even end early, as it can after
/// `start-after`.
struct MinioToken {
    static constexpr std::string_view tag = "[minio_cache:v2,";

    explicit MinioToken(std::string_view token) {
        const std::string text = from_base64(token);
        if (const std::size_t at = text.rfind(std::string(tag) + "id:"); at != std::string::npos) {
            key = text.substr(0, at);
            cache = split(std::string_view(text).substr(at + tag.size()), ',').front();
        }
    }

    /// The token that has it cache a new listing from the same key.
    [[nodiscard]] std::string renewed() const { return to_base64(fmt::format("{}{}return:]", key, tag)); }

    std::string key;
    /// Empty for any other token.
    std::string cache;
};

}  // namespace

bool encodes_keys(const Document& listing) {
    return std::string_view(listing.root().child_value("EncodingType")) == "url";
}

std::string key_in(pugi::xml_node entry, bool encoded) {
    std::string key = entry.child_value("Key");
    if (!encoded) {
        return key;
    }
    std::ranges::replace(key, '+', ' ');
    return key.find('%') == std::string::npos ? key : http::percent_decode(key);
}

Result<Object> listed_object(pugi::xml_node entry, bool encoded) {
    const auto size = parse_number<std::uint64_t>(entry.child_value("Size"));
    const std::string version = unquoted(entry.child_value("ETag"));
    if (!size || !entry.child("Key")) {
        return fail(to_error(Fault::transient, "the listing has an entry without a key or size"));
    }
    return Object{.key = key_in(entry, encoded),
                  .size = *size,
                  .version = version,
                  .written = parse_time(entry.child_value("LastModified")).value_or(FileTime{}),
                  .md5 = md5_in_etag(version),
                  .archived = is_archive_class(entry.child_value("StorageClass")) &&
                              !entry.child("RestoreStatus").child("RestoreExpiryDate")};
}

Result<Page> S3Store::list_page(const std::string& from, std::uint32_t limit, const Control& control) {
    const Reply reply = HOLDFAST_TRY(
        service_.send({.query = fmt::format("encoding-type=url&list-type=2&max-keys={}&prefix={}{}", limit,
                                            encode_component(service_.root().prefix), from),
                       .headers = {{"x-amz-optional-object-attributes", "RestoreStatus"}}},
                      control));
    const Document listing = HOLDFAST_TRY(Document::parse(reply.response.body, "ListBucketResult"));
    const bool encoded = encodes_keys(listing);
    Page page;
    for (const pugi::xml_node entry : listing.root().children("Contents")) {
        page.objects.push_back(HOLDFAST_TRY(listed_object(entry, encoded)));
    }
    if (std::string_view(listing.root().child_value("IsTruncated")) != "false") {
        page.next = listing.root().child_value("NextContinuationToken");
        if (page.next->empty() || from == from_token(*page.next)) {
            return fail(to_error(Fault::transient, "the listing neither ends nor says where it goes on"));
        }
        if (reply.header("Server") == "AmazonS3" && !page.objects.empty()) {
            *page.next += "\n" + page.objects.back().key;
        }
    }
    return page;
}

Result<Page> S3Store::list(const ListRequest& request, const Control& control) {
    const std::size_t token_end = request.position.find('\n');
    const std::string token = request.position.substr(0, token_end);
    const std::string after = service_.root().prefix + request.after;
    std::string from = token.empty() ? "" : from_token(token);
    if (token_end != std::string::npos && after > request.position.substr(token_end + 1)) {
        from = "&start-after=" + encode_component(after);
    }
    Page page = HOLDFAST_TRY(list_page(from, request.limit, control));
    // Only a next token with the same id shows that MinIO still had its listing.
    if (const MinioToken used(token);
        !used.cache.empty() && MinioToken(page.next.value_or("")).cache != used.cache) {
        page = HOLDFAST_TRY(list_page(from_token(used.renewed()), request.limit, control));
    }
    return as_requested(std::move(page), request);
}

}  // namespace holdfast::objects
