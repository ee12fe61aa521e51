#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <holdfast/objects/store.hpp>

namespace holdfast::transfer {

enum class Outcome {
    copied,     ///< In a dry run: it would be.
    unchanged,  ///< The destination has it already.
    left_out,   ///< It is a link or a device, or it has vanished.
    failed,
};

/// What the bytes that were read were checked against, from weakest to strongest.
enum class SourceProof {
    version,  ///< They are all of one version. The source has no checksum that could be used.
    md5,
    crc64,
};

[[nodiscard]] std::string_view to_string(Outcome outcome);
[[nodiscard]] std::string_view to_string(SourceProof proof);

struct ObjectReport {
    std::string key{};
    Outcome outcome = Outcome::copied;
    std::uint64_t size = 0;
    /// Why it was not copied.
    std::string reason{};

    struct Evidence {
        std::uint64_t crc64 = 0;
        SourceProof source{};
        objects::Proof destination{};
    };
    /// Once it is copied.
    std::optional<Evidence> evidence{};
};

/// Of a whole transfer, whichever processes did the work.
struct Totals {
    std::uint64_t copied = 0;
    /// Those that were unchanged or left out.
    std::uint64_t skipped = 0;
    std::uint64_t failed = 0;
    /// Objects that are listed and not finished.
    std::uint64_t pending = 0;
    /// The size of those that were copied.
    std::uint64_t bytes_copied = 0;
    /// The size of all that the listings have not settled so far, and how much of that is dealt with.
    std::uint64_t bytes_found = 0;
    std::uint64_t bytes_done = 0;
    /// No more objects are expected.
    bool listed = false;
};

/// One line, as `holdfast copy --report` writes it.
[[nodiscard]] std::string to_json(const ObjectReport& report);

}  // namespace holdfast::transfer
