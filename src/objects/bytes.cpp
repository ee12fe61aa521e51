#include "objects/bytes.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <holdfast/objects/crc64.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "http/digest.hpp"

namespace holdfast::objects {

using http::Digest;

std::string md5_hex(std::string_view bytes) {
    return hex(Digest(Digest::Kind::md5).add(bytes).finish());
}

std::string fingerprint_of(std::string_view text) {
    return Digest(Digest::Kind::sha512).add(text).finish();
}

Result<std::string_view> piece_at(const Payload& payload, std::uint64_t offset) {
    const std::string_view piece = payload.piece
                                       ? HOLDFAST_TRY(payload.piece(offset))
                                       : payload.bytes.substr(std::min(offset, payload.bytes.size()));
    if (piece.empty()) {
        return fail(Error::invalid_input(
            fmt::format("the payload ended after {} of {} bytes", offset, payload.size)));
    }
    return piece.substr(0, payload.size - offset);
}

Error payload_damaged() {
    return to_error(Fault::transient, "the bytes to write do not have their checksum");
}

Result<std::string> content_md5(const Payload& payload) {
    Digest md5(Digest::Kind::md5);
    std::uint64_t sum = 0;
    for (std::uint64_t offset = 0; offset < payload.size;) {
        const std::string_view piece = HOLDFAST_TRY(piece_at(payload, offset));
        md5.add(piece);
        sum = crc64(piece, sum);
        offset += piece.size();
    }
    if (sum != payload.crc64) {
        return fail(payload_damaged());
    }
    return to_base64(md5.finish());
}

Result<> report_bytes(const Control& control, std::size_t bytes) {
    constexpr std::size_t most = std::size_t{1} << 20;
    for (; control.on_bytes && bytes > 0; bytes -= std::min(bytes, most)) {
        HOLDFAST_TRY(control.on_bytes(std::min(bytes, most)));
    }
    return control.stop.stop_requested() ? fail(Error::cancelled("the call was stopped")) : Result<>();
}

std::uint64_t chunk_length(std::uint64_t size, std::uint64_t chunk_bytes, std::uint32_t index) {
    return std::min(chunk_bytes, size - std::min(size, index * chunk_bytes));
}

Result<> check_chunk(const Write& write, const Upload& upload, std::uint32_t index, const Payload& payload) {
    const std::uint64_t length = chunk_length(write.size, upload.chunk_bytes, index);
    if (length == 0 || length != payload.size) {
        return fail(
            Error::invalid_input(fmt::format("chunk {} has {} bytes, not {}", index, payload.size, length)));
    }
    return {};
}

}  // namespace holdfast::objects
