// `holdfast copy` and `verify` beside rclone, s5cmd and cp, among a disk, MinIO and Azurite. These variables
// choose a part:
//
//   COPY_SHAPES   names from the table below
//   COPY_ROUTES   such as "s3-az,disk-s3", in place of each shape's own
//   COPY_TOOLS    of "holdfast,rclone,tuned,s5cmd,cp"
//   COPY_PERCENT  of each count, or of the size of a single object
//   COPY_WRAP     words to put before holdfast's command, such as a profiler's

#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <random>
#include <set>

#include <boost/algorithm/hex.hpp>
#include <fmt/core.h>

#include <holdfast/objects/crc64.hpp>

#include "bench/copy/tools.hpp"
#include "bench/support/report.hpp"
#include "core/text.hpp"

namespace holdfast::bench {
namespace {

constexpr std::size_t kibibyte = 1024;
constexpr std::size_t mebibyte = 1024 * kibibyte;
constexpr std::string_view all_routes = "disk-disk,disk-s3,s3-disk,s3-s3,s3-az,disk-az,az-disk,az-s3,az-az";

struct Shape {
    enum class Kind {
        plain,
        far,      ///< The servers are behind a round trip.
        mixed,    ///< Sizes up to `bytes`, in deep folders.
        azurite,  ///< It also shows what Azurite can take at best.
        growth,   ///< Holdfast alone, on these files and on ten times as many.
    };

    std::string_view name;
    Kind kind;
    std::size_t files;
    std::size_t bytes;
    std::string_view routes;
    /// Those on which the copy is then run again, and verified.
    std::string_view revisited{};
};

constexpr std::string_view not_to_azure = "disk-disk,disk-s3,s3-disk,s3-s3,az-disk,az-s3";
constexpr std::string_view to_azure = "disk-az,s3-az,az-az";

// Azurite is so slow to write to that it gets less.
constexpr auto shapes = std::to_array<Shape>({
    {"large", Shape::Kind::plain, 1, 2048 * mebibyte, not_to_azure, "disk-s3"},
    {"large-to-azure", Shape::Kind::azurite, 1, 256 * mebibyte, to_azure},
    {"small", Shape::Kind::plain, 5000, 16 * kibibyte, not_to_azure, "disk-disk,disk-s3,s3-disk"},
    {"small-to-azure", Shape::Kind::plain, 2000, 16 * kibibyte, to_azure, "s3-az"},
    {"mixed", Shape::Kind::mixed, 2000, 32 * mebibyte, "disk-disk,disk-s3,s3-disk"},
    {"far-small", Shape::Kind::far, 400, 16 * kibibyte, "disk-s3,s3-disk"},
    {"far-large", Shape::Kind::far, 1, 512 * mebibyte, "disk-s3,s3-disk"},
    {"growth-s3", Shape::Kind::growth, 1000, kibibyte, "disk-s3"},
    {"growth-disk", Shape::Kind::growth, 5000, kibibyte, "disk-disk"},
});

bool is_among(std::string_view word, std::string_view list) {
    return std::ranges::count(split(list, ','), word) > 0;
}

Words chosen(const char* variable, std::string_view all, std::string_view usual) {
    Words words = words_of(environment_variable(variable).value_or(std::string(usual)), ',');
    for (const std::string& word : words) {
        if (!is_among(word, all)) {
            throw std::runtime_error(fmt::format("{} has '{}', which is none of {}", variable, word, all));
        }
    }
    return words;
}

Layout even_layout(std::size_t files, std::size_t bytes) {
    Layout layout;
    for (std::size_t number = 0; number < files; ++number) {
        layout[fmt::format("{:02}/{:05}.bin", number / 100, number)] = bytes;
    }
    return layout;
}

/// As in a home folder: most files have a few KiB, most bytes are in a few files, and folders go eight deep.
Layout mixed_layout(std::size_t files, std::size_t most_bytes) {
    std::mt19937_64 random(files);
    std::lognormal_distribution<double> size(std::log(8.0 * kibibyte), 2.7);
    Layout layout;
    std::string folder;
    for (std::size_t number = 0; number < files; ++number) {
        if (random() % 5 == 0) {
            folder.clear();
            for (std::uint64_t depth = 1 + (random() % 8); depth > 0; --depth) {
                folder += fmt::format("folder {}/", random() % 3);
            }
        }
        layout[fmt::format("{}{}.bin", folder, number)] =
            std::min(static_cast<std::size_t>(size(random)), most_bytes);
    }
    return layout;
}

void print_cost(std::string_view who, const Cost& cost) {
    std::cout << fmt::format("    {:<14} {:6.2f} s {:6.2f} CPU s {:5.0f} MiB   emulators {:5.2f} CPU s\n",
                             who, cost.wall, cost.cpu, cost.peak_mib, cost.server_cpu)
              << std::flush;
}

class CopyBench {
public:
    CopyBench(Report& report, std::size_t percent) : report_(report), percent_(percent) {}

    void run(const Shape& shape) {
        const std::size_t files = shape.files == 1 ? 1 : shape.files * percent_ / 100;
        const std::size_t bytes = shape.files == 1 ? shape.bytes * percent_ / 100 : shape.bytes;
        const bool mixed = shape.kind == Shape::Kind::mixed;
        const Site original = sites_.generate(std::string(shape.name),
                                              mixed ? mixed_layout(files, bytes) : even_layout(files, bytes));
        for (const std::string& route : chosen("COPY_ROUTES", all_routes, shape.routes)) {
            const Words kinds = words_of(route, '-');
            std::cout << fmt::format("\n  {}: {} × {}{}, {} to {}\n", shape.name, files,
                                     mixed ? "up to " : "", format_size(bytes), kinds[0], kinds[1]);
            if (shape.kind == Shape::Kind::growth) {
                const Site grown =
                    sites_.generate(original.name + "-" + route, even_layout(10 * files, bytes));
                compare_growth({original, grown}, kinds);
            } else {
                compare_tools(shape, original, kinds, is_among(route, shape.revisited));
            }
        }
        if (shape.kind == Shape::Kind::azurite) {
            time_bare_blocks(bytes / 2);
        }
    }

private:
    using Costs = std::map<std::string, Cost>;

    /// It is filled by rclone, so that that finds the checksums that it verifies by.
    Site source_for(const Site& original, const std::string& kind) {
        Site source{kind, original.name};
        if (kind != "disk" && seeded_.insert(sites_.url_of(source)).second) {
            sites_.make(source);
            std::ignore = Errand{"rclone", original, source}.measure(sites_);
        }
        return source;
    }

    Site new_target(const std::string& kind) {
        Site target{kind, fmt::format("copy-{}", ++copies_)};
        sites_.make(target);
        return target;
    }

    void compare_tools(const Shape& shape, const Site& original, const Words& kinds, bool revisit) {
        const Site source = source_for(original, kinds[0]);
        Costs first;
        Costs again;
        Costs verifying;
        for (const std::string& tool : tools_) {
            Errand errand{tool, source, {kinds[1], ""}, Errand::Verb::copy, shape.kind == Shape::Kind::far};
            if (!errand.is_possible()) {
                continue;
            }
            errand.to = new_target(kinds[1]);
            first[tool] = errand.measure(sites_);
            if (revisit && (tool == "holdfast" || tool == "rclone")) {
                again[tool] = errand.measure(sites_);
                errand.verb = Errand::Verb::verify;
                verifying[tool] = errand.measure(sites_);
            }
            sites_.compare(original, errand.to, tool == "holdfast");
            // For a while after many files were deleted, ext4 is slow to create others.
            if (shape.files == 1 || kinds[1] != "disk") {
                sites_.remove(errand.to);
            }
        }
        judge(first);
        // A second run over one object is only the program's start.
        if (revisit && shape.files > 1) {
            std::cout << "  … run again\n";
            judge(again);
        }
        if (revisit) {
            std::cout << "  … verified\n";
            judge(verifying);
        }
    }

    void judge(const Costs& costs) {
        for (const std::string& tool : tools_) {
            if (costs.contains(tool)) {
                print_cost(tool == "tuned" ? "rclone, tuned" : tool, costs.at(tool));
            }
        }
        if (!costs.contains("holdfast") || !costs.contains("rclone")) {
            return;
        }
        const Cost& ours = costs.at("holdfast");
        const Cost& theirs = costs.at("rclone");
        report_.at_most("  CPU, as a share of rclone's", ours.cpu / theirs.cpu, 0.5);
        // An emulator that is busy for half of the run's time is taken to be its limit.
        report_.at_least("  speed, as a multiple of rclone's", theirs.wall / ours.wall,
                         ours.server_cpu >= ours.wall / 2 ? 1 : 2);
        report_.at_most("  peak memory", ours.peak_mib, 128, "MiB");
    }

    void compare_growth(const std::array<Site, 2>& originals, const Words& kinds) {
        std::vector<Cost> costs;
        for (const Site& original : originals) {
            const Errand errand{"holdfast", source_for(original, kinds[0]), new_target(kinds[1])};
            costs.push_back(errand.measure(sites_));
            print_cost(costs.size() == 1 ? "holdfast" : "ten times", costs.back());
            sites_.compare(original, errand.to, costs.size() == 1);
        }
        report_.at_most("  time for ten times the files, as a multiple", costs[1].wall / costs[0].wall, 12);
        report_.at_most("  peak memory", costs[1].peak_mib, 128, "MiB");
    }

    /// The same block over and over, from memory, which costs its sender next to nothing.
    void time_bare_blocks(std::size_t bytes) {
        const std::string block(8 * mebibyte, 'x');
        const std::size_t count = 1 + (bytes / block.size());
        const Site site = new_target("az");
        std::string md5;
        boost::algorithm::unhex(objects::md5_hex(block), std::back_inserter(md5));
        // Azurite computes a CRC-64, in JavaScript, for any block that comes without an MD5.
        const std::vector<std::pair<std::string, http::Headers>> checks{
            {"a CRC-64, as Holdfast does",
             {{"x-ms-content-crc64", objects::crc64_to_azure(objects::crc64(block))}}},
            {"no checksum", {}},
            {"an MD5, as rclone does", {{"Content-MD5", to_base64(md5)}}}};
        for (const auto& check : checks) {
            std::cout << fmt::format("\n  bare blocks to Azurite, with {}\n", check.first);
            const double cpu_before = sites_.server_cpu_seconds();
            const double wall = seconds_for([&] {
                for (std::size_t index = 0; index < count; ++index) {
                    const auto path = fmt::format("/{}/blob?comp=block&blockid={:08}", site.name, index);
                    if (!sites_.server("az").request("PUT", path, check.second, block).ok()) {
                        throw std::runtime_error("Azurite refused a block");
                    }
                }
            });
            const double gibibytes = static_cast<double>(count * block.size()) / (1024 * mebibyte);
            Report::note("  time for 1 GiB", wall / gibibytes, "s");
            Report::note("  Azurite's CPU for 1 GiB", (sites_.server_cpu_seconds() - cpu_before) / gibibytes,
                         "s");
        }
    }

    static constexpr std::string_view all_tools = "holdfast,rclone,tuned,s5cmd,cp";

    Report& report_;
    const std::size_t percent_;
    const Words tools_ = chosen("COPY_TOOLS", all_tools, all_tools);
    Sites sites_;
    std::set<std::string> seeded_;
    int copies_ = 0;
};

}  // namespace
}  // namespace holdfast::bench

int main(int count, char** arguments) {
    using namespace holdfast;
    using namespace holdfast::bench;
    if (count > 2) {
        return run_measured(arguments + 1);
    }
    return measure("holdfast copy", [](Report& report) {
        const auto percent = parse_number<std::size_t>(environment_variable("COPY_PERCENT").value_or("100"));
        if (percent.value_or(0) == 0) {
            throw std::runtime_error("COPY_PERCENT is a whole number from 1 up");
        }
        std::string names;
        for (const Shape& shape : shapes) {
            names.append(names.empty() ? "" : ",").append(shape.name);
        }
        CopyBench bench(report, *percent);
        for (const std::string& name : chosen("COPY_SHAPES", names, names)) {
            bench.run(*std::ranges::find(shapes, name, &Shape::name));
        }
    });
}
