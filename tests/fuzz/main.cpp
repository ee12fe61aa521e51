// `fuzz` lists the targets. `fuzz --NAME FOLDER` writes a target's seeds there, and fuzzes it. `fuzz --NAME
// FILE` runs it on that one input. libFuzzer's own options may follow.

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <span>

#include <fmt/core.h>

#include "core/text.hpp"
#include "fuzz/target.hpp"

namespace holdfast::fuzzing {
namespace {

void (*chosen_target)(std::string_view) = nullptr;

void choose_target(std::span<char* const> arguments) {
    std::vector<Target> targets;
    for (const auto group : {word_targets, file_targets, network_targets, stored_targets}) {
        std::ranges::move(group(), std::back_inserter(targets));
    }
    const auto target = std::ranges::find_if(targets, [&](const Target& candidate) {
        return arguments.size() > 2 && arguments[1] == fmt::format("--{}", candidate.name);
    });
    if (target == targets.end()) {
        for (const Target& listed : targets) {
            fmt::print("{}\n", listed.name);
        }
        std::exit(arguments.size() > 1 ? 2 : 0);  // NOLINT(concurrency-mt-unsafe): no other thread runs yet
    }
    chosen_target = target->run;
    if (std::filesystem::is_directory(arguments[2])) {
        for (std::size_t index = 0; index < target->seeds.size(); ++index) {
            std::ofstream(fmt::format("{}/seed-{}", arguments[2], index)) << target->seeds[index];
        }
    }
}

}  // namespace

void require(bool holds, std::source_location where) {
    if (!holds) {
        fmt::print(stderr, "{}:{}: the property does not hold\n", where.file_name(), where.line());
        std::abort();
    }
}

bool is_plain_line(std::string_view text) {
    return printable(text, text.size()) == text;
}

}  // namespace holdfast::fuzzing

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer declares these
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
    holdfast::fuzzing::choose_target({*arguments, static_cast<std::size_t>(*count)});
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    holdfast::fuzzing::chosen_target({reinterpret_cast<const char*>(bytes), size});
    return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
