// Azure's staged blocks. All writers of a name share them, so a block's id must say what is in it.

#include <algorithm>

#include <fmt/core.h>

#include <holdfast/objects/crc64.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "objects/azure/store.hpp"
#include "objects/bytes.hpp"
#include "objects/cloud/text.hpp"

namespace holdfast::objects {
namespace {

/// As AzCopy's, whose leftovers are the likeliest.
constexpr std::size_t usual_id_bytes = 36;
constexpr std::size_t least_id_bytes = 8;

/// A chunk's tag says how it was checked.
Chunk block_receipt(std::uint32_t index, std::uint64_t crc64, Proof proof) {
    return {index, crc64, std::string(to_string(proof))};
}

/// The index, then a hash of the source, the layout and the chunk's checksum. So no block of another writer,
/// version or chunk size, nor one whose bytes differ, can take this one's place. The upload's id is the
/// length.
std::string block_id(const Write& write, const Upload& upload, const Chunk& chunk) {
    // The checksum of a fetched chunk is known only after it has been named.
    const bool fetched = chunk.tag == to_string(Proof::fetched);
    std::string id{static_cast<char>(chunk.index >> 8), static_cast<char>(chunk.index)};
    id += fingerprint_of(fmt::format("{} {} {} {} {}", write.stamp, write.size, upload.chunk_bytes,
                                     chunk.index, fetched ? chunk.tag : std::to_string(chunk.crc64)));
    return to_base64(id.substr(0, parse_number<std::size_t>(upload.id).value_or(usual_id_bytes)));
}

Call put_block(const Write& write, const Upload& upload, const Chunk& chunk) {
    return {.method = "PUT",
            .key = write.key,
            .query = "comp=block&blockid=" + encode_component(block_id(write, upload, chunk))};
}

}  // namespace

Result<std::map<std::string, std::uint64_t>> AzureStore::list_blocks(const std::string& key,
                                                                     std::string_view kind,
                                                                     const Control& control) {
    std::map<std::string, std::uint64_t> blocks;
    const auto reply =
        service_.send({.key = key, .query = fmt::format("comp=blocklist&blocklisttype={}", kind)}, control);
    if (!reply) {
        return fault_of(reply.error()) == Fault::vanished ? Result<decltype(blocks)>() : fail(reply.error());
    }
    const Document list = HOLDFAST_TRY(Document::parse(reply->response.body, "BlockList"));
    for (const char* group : {"CommittedBlocks", "UncommittedBlocks"}) {
        for (const pugi::xml_node block : list.root().child(group).children("Block")) {
            blocks[block.child_value("Name")] = block.child("Size").text().as_ullong();
        }
    }
    return blocks;
}

Result<Upload> AzureStore::begin(const Write& write, std::uint64_t chunk_bytes, const Control& control) {
    HOLDFAST_TRY(check_key(write.key));
    // A blob's staged ids must all have one length, and what another tool has left is not ours to remove.
    const auto staged = list_blocks(write.key, "uncommitted", control);
    // A credential that may only write is refused the list.
    if (!staged && fault_of(staged.error()) != Fault::permanent) {
        return fail(staged.error());
    }
    const std::size_t id_bytes =
        staged && !staged->empty() ? from_base64(staged->begin()->first).size() : usual_id_bytes;
    if (id_bytes < least_id_bytes) {
        return fail(to_error(Fault::permanent,
                             "another tool has staged blocks under this name, with ids too short to share "
                             "safely; they expire within a week, or when the blob is written"));
    }
    return Upload{std::to_string(id_bytes), chunk_bytes};
}

Result<Chunk> AzureStore::put_chunk(const Write& write, const Upload& upload, std::uint32_t index,
                                    const Payload& payload, const Control& control) {
    HOLDFAST_TRY(check_chunk(write, upload, index, payload));
    const auto make = [&](bool /*by_crc64*/) {
        Call call = put_block(write, upload, {.index = index, .crc64 = payload.crc64});
        call.payload = &payload;
        return call;
    };
    return block_receipt(index, payload.crc64, HOLDFAST_TRY(send_checked(make, control)).second);
}

Result<Chunk> AzureStore::fetch_chunk(const Write& write, const Upload& upload, std::uint32_t index,
                                      const Object& source, const std::string& url, const Control& control) {
    if (url.size() > 2048) {
        return fail(to_error(Fault::permanent, "the source's URL is over the 2 KiB that Azure takes"));
    }
    const std::uint64_t start = index * upload.chunk_bytes;
    const std::uint64_t length = chunk_length(write.size, upload.chunk_bytes, index);
    Call call = put_block(write, upload, block_receipt(index, 0, Proof::fetched));
    call.headers = {{"x-ms-copy-source", url},
                    {"x-ms-source-range", fmt::format("bytes={}-{}", start, start + length - 1)},
                    {"x-ms-source-if-match", '"' + source.version + '"'}};
    Reply reply = HOLDFAST_TRY(service_.exchange(call, control));
    // It may quote the URL.
    reply.message.clear();
    reply = HOLDFAST_TRY(service_.accepted(call, std::move(reply)));
    const auto sum = crc64_from_azure(reply.header(azure_crc64_header));
    if (!sum) {
        return fail(to_error(Fault::permanent, "the server did not give the checksum of what it fetched"));
    }
    return block_receipt(index, *sum, Proof::fetched);
}

Result<std::vector<std::uint32_t>> AzureStore::missing(const Write& write, const Upload& upload,
                                                       std::span<const Chunk> recorded,
                                                       const Control& control) {
    // A committed block with the right id has the right bytes, and serves as well as a staged one.
    auto held = HOLDFAST_TRY(list_blocks(write.key, "all", control));
    std::vector<std::uint32_t> lacking;
    for (const Chunk& chunk : recorded) {
        if (held[block_id(write, upload, chunk)] !=
            chunk_length(write.size, upload.chunk_bytes, chunk.index)) {
            lacking.push_back(chunk.index);
        }
    }
    return lacking;
}

Result<Written> AzureStore::commit_once(const Write& write, const Upload& upload,
                                        std::span<const Chunk> chunks, std::uint64_t crc64,
                                        const Control& control) {
    Proof proof = Proof::chunk_crc64;
    std::string document = R"(<?xml version="1.0" encoding="utf-8"?><BlockList>)";
    for (const Chunk& chunk : chunks) {
        document += fmt::format("<Latest>{}</Latest>", block_id(write, upload, chunk));
        for (const Proof weaker : {Proof::fetched, Proof::chunk_md5}) {
            proof = chunk.tag == to_string(weaker) ? std::min(proof, weaker) : proof;
        }
    }
    document += "</BlockList>";
    Call call{.method = "PUT",
              .key = write.key,
              .query = "comp=blocklist",
              .headers = headers_of(write, crc64, proof),
              .body = document,
              .creates = true};
    const Payload list{.size = document.size(), .crc64 = objects::crc64(document), .bytes = document};
    call.headers.insert(call.headers.end(), {{"Content-Type", "application/xml"},
                                             {"Content-MD5", HOLDFAST_TRY(content_md5(list))}});
    const Reply reply = HOLDFAST_TRY(service_.send(call, control));
    return Written{HOLDFAST_TRY(version_in(reply.response.headers)), crc64, proof};
}

// Azure can drop staged blocks only by writing the blob, so they are left to expire.
Result<> AzureStore::abort(const std::string& /*key*/, const Upload& /*upload*/, const Control& /*control*/) {
    return {};
}

Result<> AzureStore::abort_orphans(const Write& /*write*/, std::span<const WallTime> /*begun*/,
                                   const Upload& /*keep*/, const Control& /*control*/) {
    return {};
}

}  // namespace holdfast::objects
