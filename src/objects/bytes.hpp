#pragma once

#include <holdfast/objects/store.hpp>

#include "core/ascii.hpp"

namespace holdfast::objects {

/// 64 bytes that depend on all of `text`.
[[nodiscard]] std::string fingerprint_of(std::string_view text);

/// At least one of the payload's bytes, from `offset` on.
[[nodiscard]] Result<std::string_view> piece_at(const Payload& payload, std::uint64_t offset);

/// As `Content-MD5` has it. It fails if the bytes are not those that the payload's CRC was taken of.
[[nodiscard]] Result<std::string> content_md5(const Payload& payload);

/// The error for a payload whose bytes and CRC disagree.
[[nodiscard]] Error payload_damaged();

/// Tells the caller that bytes move, and fails if it wants to stop.
[[nodiscard]] Result<> report_bytes(const Control& control, std::size_t bytes);

/// How long the chunk `index` of an object of `size` bytes is.
[[nodiscard]] std::uint64_t chunk_length(std::uint64_t size, std::uint64_t chunk_bytes, std::uint32_t index);

/// Refuses a payload that is not as long as that chunk.
[[nodiscard]] Result<> check_chunk(const Write& write, const Upload& upload, std::uint32_t index,
                                   const Payload& payload);

}  // namespace holdfast::objects
