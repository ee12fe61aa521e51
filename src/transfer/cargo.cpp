#include "transfer/cargo.hpp"

#include <holdfast/objects/crc64.hpp>

#include "core/try.hpp"

namespace holdfast::transfer {

std::span<char> Cargo::room_for(std::uint64_t at) const {
    return {buffer_->get(),
            std::min<std::uint64_t>(payload_.size - at, caller_.context().buffers.capacity())};
}

Result<objects::Object> Cargo::load() {
    Context& context = caller_.context();
    buffer_ = HOLDFAST_TRY(context.buffers.take(payload_.size, caller_.stop()));
    objects::Reading first = HOLDFAST_TRY(caller_.read(context.source, object_, offset_, room_for(0)));
    payload_.crc64 = first.crc64;
    if (payload_.size <= context.buffers.capacity()) {
        payload_.bytes = {buffer_->get(), payload_.size};
        return std::move(first.object);
    }
    // The checksum goes in a header, so it must be known before the first byte is sent.
    for (std::uint64_t at = room_for(0).size(); at < payload_.size; at += room_for(at).size()) {
        const objects::Reading next =
            HOLDFAST_TRY(caller_.read(context.source, object_, offset_ + at, room_for(at)));
        payload_.crc64 = objects::crc64_combine(payload_.crc64, next.crc64, room_for(at).size());
    }
    payload_.piece = [this, &context](std::uint64_t at) -> Result<std::string_view> {
        const std::span<char> room = room_for(at);
        HOLDFAST_TRY(caller_.read(context.source, object_, offset_ + at, room));
        return std::string_view(room.data(), room.size());
    };
    return std::move(first.object);
}

Result<SourceProof> check_against_source(const objects::Object& source, std::uint64_t crc64,
                                         std::optional<std::string_view> bytes) {
    const bool by_md5 = !source.crc64 && bytes && source.md5_is_certain && !source.md5.empty();
    if (by_md5 ? objects::md5_hex(*bytes) != source.md5 : source.crc64.value_or(crc64) != crc64) {
        return fail(Error::transient("the bytes that were read do not match the source's checksum"));
    }
    if (source.crc64) {
        return SourceProof::crc64;
    }
    return by_md5 ? SourceProof::md5 : SourceProof::version;
}

}  // namespace holdfast::transfer
