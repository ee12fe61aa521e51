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

/// By kind, size and the checksums that both have.
[[nodiscard]] Judgement compare_contents(const objects::Object& source, const objects::Object& destination);

[[nodiscard]] Judgement judge(const objects::Object& source, const objects::Object& destination,
                              const Grounds& grounds);

}  // namespace holdfast::transfer
