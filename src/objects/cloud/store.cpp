#include "objects/cloud/store.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <holdfast/objects/crc64.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "objects/bytes.hpp"
#include "objects/cloud/text.hpp"

namespace holdfast::objects {
namespace {

/// Checks that a reply holds the range that was asked for, of the version that was asked for.
Result<> check_read_head(const http::Response& head, const Object& object, const std::string& range) {
    // Not every compatible server heeds If-Match.
    if (HOLDFAST_TRY(version_in(head.headers)) != object.version) {
        return fail(to_error(Fault::changed, "the object has changed"));
    }
    const std::string expected = fmt::format("bytes {}/{}", range, object.size);
    if (range.empty() ? head.status != 200 : http::find_header(head.headers, "Content-Range") != expected) {
        return fail(to_error(Fault::transient, "the server sent another range than was asked for"));
    }
    return {};
}

}  // namespace

void interpret_metadata(Object& object) {
    auto& metadata = object.attributes.metadata;
    if (auto stamp = metadata.extract(stamp_metadata)) {
        object.stamp = std::move(stamp.mapped());
    }
    metadata.erase(crc64_metadata);
    if (const auto mtime = metadata.find("mtime"); mtime != metadata.end()) {
        object.attributes.mtime = parse_time(mtime->second);
        if (object.attributes.mtime) {
            metadata.erase(mtime);
        }
    }
    const auto folder = metadata.find(folder_metadata);
    if (object.size == 0 &&
        (object.key.ends_with('/') || (folder != metadata.end() && lower_case(folder->second) == "true"))) {
        object.kind = ObjectKind::folder;
    }
}

http::Headers content_headers_of(const Write& write, std::string_view prefix) {
    http::Headers headers;
    for (const std::string_view header : content_headers) {
        const std::string name = lower_case(header);
        const auto given = write.attributes.headers.find(name);
        if (given != write.attributes.headers.end()) {
            headers.push_back({std::string(prefix) + name, given->second});
        } else if (header == "Content-Type") {
            headers.push_back({std::string(prefix) + name, std::string(media_type_of(write.key))});
        }
    }
    return headers;
}

std::map<std::string, std::string> metadata_of(const Write& write, std::string (*spell)(FileTime)) {
    std::map<std::string, std::string> metadata = write.attributes.metadata;
    if (write.attributes.mtime) {
        // A value of the user's that is not a time is kept.
        metadata.emplace("mtime", spell(*write.attributes.mtime));
    }
    if (!write.stamp.empty()) {
        metadata[stamp_metadata] = write.stamp;
    }
    return metadata;
}

http::Header condition_of(const Write& write) {
    return write.replaces ? http::Header{"If-Match", '"' + *write.replaces + '"'}
                          : http::Header{"If-None-Match", "*"};
}

Result<std::string> version_in(const http::Headers& headers) {
    std::string version = unquoted(http::find_header(headers, "ETag").value_or(""));
    if (version.empty()) {
        return fail(to_error(Fault::transient, "the server's reply has no ETag"));
    }
    return version;
}

Result<Page> CloudStore::as_requested(Page page, const ListRequest& request) {
    const std::string& prefix = service().root().prefix;
    if (page.objects.empty() && !page.next && request.position.empty() && request.after.empty() &&
        !prefix.empty()) {
        return fail(to_error(Fault::vanished, fmt::format("{} has nothing under {}", service().root().bucket,
                                                          printable(prefix, 1000))));
    }
    // This leaves out the root's own marker too.
    const std::string after = prefix + request.after;
    std::erase_if(page.objects, [&](const Object& object) {
        return object.key <= after || !object.key.starts_with(prefix);
    });
    for (Object& object : page.objects) {
        object.key.erase(0, prefix.size());
        interpret_metadata(object);
    }
    std::ranges::sort(page.objects, {}, &Object::key);
    return page;
}

Result<Object> CloudStore::object_of(const std::string& key, const Reply& reply,
                                     std::optional<std::uint64_t> size) const {
    size = size ? size : parse_number<std::uint64_t>(reply.header("Content-Length"));
    if (!size) {
        return fail(to_error(Fault::transient, "the server's reply does not give the object's size"));
    }
    Object object{.key = key,
                  .size = *size,
                  .version = HOLDFAST_TRY(version_in(reply.response.headers)),
                  .written = parse_time(reply.header("Last-Modified")).value_or(FileTime{})};
    for (const char* name : content_headers) {
        if (const std::string_view value = reply.header(name); !value.empty()) {
            object.attributes.headers.emplace(lower_case(name), value);
        }
    }
    describe(object, reply);
    interpret_metadata(object);
    return object;
}

Result<std::optional<Reply>> CloudStore::head(const std::string& key, const Control& control) {
    auto reply = service().send({.method = "HEAD", .key = key, .headers = describing_headers()}, control);
    if (!reply && fault_of(reply.error()) == Fault::vanished) {
        return std::nullopt;
    }
    return HOLDFAST_TRY(std::move(reply));
}

Result<std::optional<Object>> CloudStore::stat(const std::string& key, const Control& control) {
    const auto reply = HOLDFAST_TRY(head(key, control));
    if (!reply) {
        return std::nullopt;
    }
    return HOLDFAST_TRY(object_of(key, *reply));
}

Result<Reading> CloudStore::read(const Object& object, std::uint64_t offset, std::span<char> buffer,
                                 const Control& control) {
    const bool whole = offset == 0 && buffer.size() == object.size;
    if (buffer.empty() && !whole) {
        return Reading{0, object};
    }
    const std::string range = whole ? "" : fmt::format("{}-{}", offset, offset + buffer.size() - 1);
    Call call{.key = object.key,
              .headers = whole ? describing_headers() : http::Headers{{"Range", "bytes=" + range}}};
    call.headers.push_back({"If-Match", '"' + object.version + '"'});
    call.on_head = [&](const http::Response& head) { return check_read_head(head, object, range); };
    call.sink_bytes = buffer.size();
    std::uint64_t sum = 0;
    std::span<char> rest = buffer;
    call.sink = [&](std::string_view bytes) -> Result<> {
        if (bytes.size() > rest.size()) {
            return fail(to_error(Fault::transient, "the server sent more bytes than were asked for"));
        }
        sum = crc64(bytes, sum);
        rest = rest.subspan(bytes.copy(rest.data(), rest.size()));
        return report_bytes(control, bytes.size());
    };
    const Reply reply = HOLDFAST_TRY(service().send(call, control));
    if (!rest.empty()) {
        return fail(to_error(Fault::transient, "the server sent fewer bytes than were asked for"));
    }
    return Reading{sum, whole ? HOLDFAST_TRY(object_of(object.key, reply, object.size)) : object};
}

Result<std::optional<Written>> CloudStore::holds(const Write& write, std::uint64_t crc64,
                                                 const Control& control) {
    const auto reply = HOLDFAST_TRY(head(write.key, control));
    if (!reply) {
        return std::nullopt;
    }
    Object object = HOLDFAST_TRY(object_of(write.key, *reply));
    // With neither a stamp nor a checksum, nothing but the size would speak for it.
    if (object.stamp != write.stamp || object.size != write.size ||
        (object.crc64 ? *object.crc64 != crc64 : write.stamp.empty())) {
        return std::nullopt;
    }
    return Written{std::move(object.version), crc64, proof_of(*reply)};
}

}  // namespace holdfast::objects
