#include <fmt/core.h>

#include <holdfast/objects/crc64.hpp>
#include <holdfast/objects/store.hpp>

#include "core/try.hpp"
#include "objects/bytes.hpp"

namespace holdfast::objects {

std::string_view to_string(Proof proof) {
    switch (proof) {
        case Proof::fetched:
            return "fetched";
        case Proof::synced:
            return "synced";
        case Proof::chunk_md5:
            return "chunk-md5";
        case Proof::chunk_crc64:
            return "chunk-crc64";
        case Proof::object_crc64:
            break;
    }
    return "object-crc64";
}

std::uint64_t combined_crc64(std::span<const Chunk> chunks, std::uint64_t chunk_bytes, std::uint64_t size) {
    std::uint64_t sum = 0;
    for (const Chunk& chunk : chunks) {
        sum = crc64_combine(sum, chunk.crc64, chunk_length(size, chunk_bytes, chunk.index));
    }
    return sum;
}

Result<Written> ObjectStore::put(const Write& write, const Payload& payload, const Control& control) {
    HOLDFAST_TRY(check_key(write.key));
    if (payload.size != write.size) {
        return fail(
            Error::invalid_input(fmt::format("the payload has {} bytes, not {}", payload.size, write.size)));
    }
    return unless_repeated(put_once(write, payload, control), write, payload.crc64, control);
}

Result<Written> ObjectStore::commit(const Write& write, const Upload& upload, std::span<const Chunk> chunks,
                                    const Control& control) {
    HOLDFAST_TRY(check_key(write.key));
    bool complete = !chunks.empty() && chunks.size() * upload.chunk_bytes >= write.size &&
                    (chunks.size() - 1) * upload.chunk_bytes < write.size;
    for (std::size_t index = 0; index < chunks.size(); ++index) {
        complete = complete && chunks[index].index == index;
    }
    if (!complete) {
        return fail(Error::invalid_input("a commit needs each of the object's chunks once, in order"));
    }
    const std::uint64_t sum = combined_crc64(chunks, upload.chunk_bytes, write.size);
    return unless_repeated(commit_once(write, upload, chunks, sum, control), write, sum, control);
}

Result<Written> ObjectStore::unless_repeated(Result<Written> result, const Write& write, std::uint64_t crc64,
                                             const Control& control) {
    if (result) {
        return result;
    }
    // These are the ways in which stores answer the repeat of a write that has already happened.
    const Fault fault = fault_of(result.error());
    if (fault == Fault::lost_race || fault == Fault::upload_gone || fault == Fault::chunks_gone) {
        if (auto written = HOLDFAST_TRY(holds(write, crc64, control))) {
            return *std::move(written);
        }
    }
    return result;
}

Result<std::string> ObjectStore::presign(const Object& /*object*/, Duration /*validity*/) {
    return fail(Error::permanent("this store has no URLs for its objects"));
}

Result<Chunk> ObjectStore::fetch_chunk(const Write& /*write*/, const Upload& /*upload*/,
                                       std::uint32_t /*index*/, const Object& /*source*/,
                                       const std::string& /*url*/, const Control& /*control*/) {
    return fail(Error::permanent("this store cannot read from a URL"));
}

}  // namespace holdfast::objects
