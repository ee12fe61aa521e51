#include "transfer/rule.hpp"

#include <holdfast/objects/crc64.hpp>

namespace holdfast::transfer {
namespace {

/// Nix, npm, zip and image builders give every file one date before this, whatever it holds.
constexpr std::chrono::sys_days fixed_times_end = std::chrono::year{1990} / 1 / 1;

/// Whether the destination bears the source's file time, and was written after the source last changed.
bool times_fit(const objects::Object& source, const objects::Object& destination, const Grounds& grounds) {
    using std::chrono::floor;
    using std::chrono::seconds;
    const auto later_by = destination.written - source.written;
    const auto& own_time = source.attributes.mtime;
    const auto& kept_time = destination.attributes.mtime;
    if (!kept_time) {
        // Being later is not enough: the source may be an older tree with the same names and sizes.
        return false;
    }
    if (own_time && *own_time < fixed_times_end) {
        return false;
    }
    const bool both_on_disk = grounds.source_on_disk && grounds.destination_on_disk;
    if (both_on_disk && own_time && *own_time == floor<seconds>(*own_time)) {
        // It is from an archive or a build, which may have given the same time to other bytes.
        return false;
    }
    if (!own_time && grounds.destination_on_disk && kept_time->time_since_epoch().count() % 2 != 0) {
        return *kept_time == stamped_time(source, grounds.stamp);
    }
    if (own_time ? *own_time != *kept_time : floor<seconds>(source.written) != floor<seconds>(*kept_time)) {
        return false;
    }
    // A cloud's times are cut to the second, so two versions may share one.
    return later_by > seconds{both_on_disk ? 0 : 2};
}

}  // namespace

objects::FileTime stamped_time(const objects::Object& source, std::string_view stamp) {
    const auto fraction = static_cast<std::int64_t>((objects::crc64(stamp) % 1'000'000'000) | 1U);
    return std::chrono::floor<std::chrono::seconds>(source.written) + std::chrono::nanoseconds{fraction};
}

Judgement compare_contents(const objects::Object& source, const objects::Object& destination) {
    if (source.kind != destination.kind) {
        return {Likeness::different, "it is another kind of thing"};
    }
    if (source.kind == objects::ObjectKind::folder || (source.size == 0 && destination.size == 0)) {
        return {Likeness::same, "both are empty"};
    }
    if (source.size != destination.size) {
        return {Likeness::different, "the sizes differ"};
    }
    const bool both_md5 = !source.md5.empty() && !destination.md5.empty();
    const bool both_crc = source.crc64 && destination.crc64;
    const bool md5_tells = both_md5 && source.md5_is_certain && destination.md5_is_certain;
    if ((both_crc && source.crc64 != destination.crc64) || (md5_tells && source.md5 != destination.md5)) {
        return {Likeness::different, "the checksums differ"};
    }
    if (both_crc || (both_md5 && source.md5 == destination.md5)) {
        return {Likeness::same, "equal checksums"};
    }
    return {Likeness::unsure, "the two sides have no kind of checksum in common"};
}

Judgement judge(const objects::Object& source, const objects::Object& destination, const Grounds& grounds) {
    if (grounds.rule == SkipRule::no_clobber) {
        return {Likeness::same, "the name is taken"};
    }
    if (grounds.rule == SkipRule::size_only && source.kind == destination.kind &&
        source.size == destination.size) {
        return {Likeness::same, "equal size"};
    }
    const Judgement contents = compare_contents(source, destination);
    if (contents.likeness != Likeness::unsure) {
        return contents;
    }
    const bool usual = grounds.rule == SkipRule::usual;
    if (destination.stamp == grounds.stamp &&
        (usual || !(grounds.source_on_disk || grounds.destination_on_disk))) {
        return {Likeness::same, "copied from this version"};
    }
    // Another source's stamp, or ETags that differ, are a hint that outweighs any times.
    const bool suspect = !destination.stamp.empty() || (!source.md5.empty() && !destination.md5.empty());
    if (usual && !suspect && times_fit(source, destination, grounds)) {
        return {Likeness::same, "equal size and times"};
    }
    return contents;
}

}  // namespace holdfast::transfer
