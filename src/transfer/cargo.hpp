#pragma once

#include "transfer/caller.hpp"

namespace holdfast::transfer {

/// A range of one version of the source, read and summed, and ready to be written.
class Cargo {
public:
    Cargo(Caller& caller, const objects::Object& object, std::uint64_t offset, std::uint64_t size)
        : caller_(caller), object_(object), offset_(offset), payload_{.size = size} {}
    Cargo(const Cargo&) = delete;
    Cargo& operator=(const Cargo&) = delete;

    /// Waits for a buffer, and reads. A range that fits in none is read again as it is written.
    [[nodiscard]] Result<objects::Object> load();
    /// Valid for as long as this is.
    [[nodiscard]] const objects::Payload& payload() const { return payload_; }

private:
    [[nodiscard]] std::span<char> room_for(std::uint64_t at) const;

    Caller& caller_;
    const objects::Object& object_;
    const std::uint64_t offset_;
    objects::Payload payload_;
    std::optional<BufferPool::Buffer> buffer_;
};

/// Checks what was read against the source's own checksum. `bytes` are all of them, if they are at hand.
[[nodiscard]] Result<SourceProof> check_against_source(const objects::Object& source, std::uint64_t crc64,
                                                       std::optional<std::string_view> bytes = {});

}  // namespace holdfast::transfer
