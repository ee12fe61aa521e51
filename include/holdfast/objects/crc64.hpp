#pragma once

// CRC-64/NVME, which S3 calls CRC64NVME and Azure calls CRC64. The sum of no bytes is zero.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace holdfast::objects {

/// The sum of the bytes whose sum is `before`, followed by `bytes`.
[[nodiscard]] std::uint64_t crc64(std::string_view bytes, std::uint64_t before = 0);

/// The sum of two pieces joined, from the sum of each.
[[nodiscard]] std::uint64_t crc64_combine(std::uint64_t first, std::uint64_t second,
                                          std::uint64_t second_size);

/// As `x-amz-checksum-crc64nvme` has it: base64, the high byte first.
[[nodiscard]] std::string crc64_to_s3(std::uint64_t sum);
/// As `x-ms-content-crc64` has it: base64, the low byte first.
[[nodiscard]] std::string crc64_to_azure(std::uint64_t sum);

/// Nothing, unless `text` is exactly such a sum.
[[nodiscard]] std::optional<std::uint64_t> crc64_from_s3(std::string_view text);
[[nodiscard]] std::optional<std::uint64_t> crc64_from_azure(std::string_view text);

}  // namespace holdfast::objects
