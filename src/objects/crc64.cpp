#include <endian.h>

#include <cstring>

#include <holdfast/objects/crc64.hpp>

#include "core/text.hpp"
#include "objects/crc64_kernels.hpp"

namespace holdfast::objects {
namespace {

std::string word_to_base64(std::uint64_t word) {
    return to_base64({reinterpret_cast<const char*>(&word), sizeof word});
}

std::optional<std::uint64_t> word_from_base64(std::string_view text) {
    const std::string bytes = from_base64(text);
    std::uint64_t word = 0;
    if (bytes.size() != sizeof word || to_base64(bytes) != text) {
        return std::nullopt;
    }
    std::memcpy(&word, bytes.data(), sizeof word);
    return word;
}

}  // namespace

std::uint64_t crc64(std::string_view bytes, std::uint64_t before) {
    static const auto advance = crc_kernels().back().advance;
    return ~advance(~before, bytes);
}

std::uint64_t crc64_combine(std::uint64_t first, std::uint64_t second, std::uint64_t second_size) {
    constexpr std::uint64_t one_byte_on = crc_power(crc_times_x(crc_one), 8);
    return crc_product(first, crc_power(one_byte_on, second_size)) ^ second;
}

std::string crc64_to_s3(std::uint64_t sum) {
    return word_to_base64(htobe64(sum));
}

std::string crc64_to_azure(std::uint64_t sum) {
    return word_to_base64(htole64(sum));
}

std::optional<std::uint64_t> crc64_from_s3(std::string_view text) {
    const auto word = word_from_base64(text);
    return word ? std::optional(be64toh(*word)) : std::nullopt;
}

std::optional<std::uint64_t> crc64_from_azure(std::string_view text) {
    const auto word = word_from_base64(text);
    return word ? std::optional(le64toh(*word)) : std::nullopt;
}

}  // namespace holdfast::objects
