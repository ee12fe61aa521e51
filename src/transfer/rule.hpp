#pragma once

// Whether the destination has an object already. Pure.

#include <holdfast/transfer/options.hpp>

namespace holdfast::transfer {

enum class Likeness { same, different, unsure };

struct Judgement {
    Likeness likeness = Likeness::unsure;
    /// For people. It is a literal.
    std::string_view reason{};
};

struct Grounds {
    SkipRule rule{};
    /// What the destination's stamp is if it was copied from this version of the source.
    std::string_view stamp{};
    bool source_on_disk = false;
    bool destination_on_disk = false;
};

/// The time for a file whose source has none: the second in which that was written, and an odd number of
/// nanoseconds that come from its stamp. Not every file system has another place for one.
[[nodiscard]] objects::FileTime stamped_time(const objects::Object& source, std::string_view stamp);

/// By kind, size and the checksums that both have.
[[nodiscard]] Judgement compare_contents(const objects::Object& source, const objects::Object& destination);

[[nodiscard]] Judgement judge(const objects::Object& source, const objects::Object& destination,
                              const Grounds& grounds);

}  // namespace holdfast::transfer
