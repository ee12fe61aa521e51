// `holdfast copy` beside rclone and s5cmd, among a disk, MinIO and Azurite. These variables choose a part:
//
//   COPY_ROUTES   such as "s3-az,disk-s3"; by default all nine
//   COPY_SHAPES   "large" is one 2 GiB object, and "small" 5,000 of 16 KiB
//   COPY_TOOLS    of "holdfast,rclone,tuned,s5cmd"
//   COPY_PERCENT  of that size and that count
//   COPY_WRAP     words to put before holdfast's command, such as a profiler's

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <set>
#include <sstream>

#include <fmt/core.h>

#include "bench/copy_sites.hpp"
#include "bench/support/report.hpp"
#include "core/file.hpp"
#include "core/text.hpp"

namespace holdfast::bench {
namespace {

using Words = std::vector<std::string>;

struct Cost {
    double wall = 0;
    double cpu = 0;
    double peak_mib = 0;
    double server_cpu = 0;
};

Words words_of(std::string_view text, char separator) {
    Words words;
    for (const std::string_view word : split(text, separator)) {
        if (!word.empty()) {
            words.emplace_back(word);
        }
    }
    return words;
}

Words chosen(const char* variable, std::string_view all) {
    const Words known = words_of(all, ',');
    Words words = words_of(environment_variable(variable).value_or(std::string(all)), ',');
    for (const std::string& word : words) {
        if (std::ranges::find(known, word) == known.end()) {
            throw std::runtime_error(fmt::format("{} has '{}', which is none of {}", variable, word, all));
        }
    }
    return words;
}

void sync_folder(const char* folder) {
    ::syncfs(FileDescriptor(::open(folder, O_RDONLY | O_CLOEXEC)).get());
}

/// `bench-copy FOLDER COMMAND…` runs a command, syncs the folder's disk unless it is "", and prints the cost.
/// It is a process of its own because a child's peak memory starts at its parent's.
int run_measured(char** arguments) {
    const auto cpu_of = [](int who) {
        rusage usage{};
        ::getrusage(who, &usage);
        return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
               (static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6);
    };
    const double cpu_before = cpu_of(RUSAGE_SELF);
    int status = 1;
    rusage usage{};
    const double wall = seconds_for([&] {
        pid_t child = 0;
        if (::posix_spawnp(&child, arguments[1], nullptr, nullptr, arguments + 1, environ) == 0) {
            ::wait4(child, &status, 0, &usage);
        }
        if (*arguments[0] != '\0') {
            sync_folder(arguments[0]);
        }
    });
    std::cout << fmt::format("\n{} {} {}", wall, cpu_of(RUSAGE_CHILDREN) + cpu_of(RUSAGE_SELF) - cpu_before,
                             static_cast<double>(usage.ru_maxrss) / 1024);
    return status == 0 ? 0 : 1;
}

class CopyBench {
public:
    explicit CopyBench(Report& report) : report_(report) {}

    void run_shape(const std::string& shape, std::size_t percent) {
        const std::size_t files = shape == "large" ? 1 : 50 * percent;
        const std::size_t bytes = shape == "large" ? (std::size_t{2} << 30) * percent / 100 : 16 << 10;
        const Site original = sites_.generate(shape, files, bytes);
        std::set<std::string> seeded{"disk"};
        for (const std::string& route :
             chosen("COPY_ROUTES", "disk-disk,disk-s3,s3-disk,s3-s3,s3-az,disk-az,az-disk,az-s3,az-az")) {
            const Words kinds = words_of(route, '-');
            const Site source{kinds[0], shape};
            if (seeded.insert(source.kind).second) {
                // By rclone, so that it finds the checksums that it verifies by.
                sites_.make(source);
                measure_one("rclone", original, source);
            }
            std::cout << fmt::format("\n  {} × {}, {} to {}\n", files, format_size(bytes), kinds[0],
                                     kinds[1]);
            judge(run_route(original, source, kinds[1]));
        }
    }

private:
    /// Empty if the tool cannot stream on that route.
    Words command_of(const std::string& tool, const Site& from, const Site& to,
                     const std::string& store) const {
        const std::string programs = HOLDFAST_SOURCE_DIR "/build/programs/";
        if (tool == "holdfast") {
            Words words = words_of(environment_variable("COPY_WRAP").value_or(""), ' ');
            words.insert(words.end(), {HOLDFAST_BINARY_DIR + std::string("/bin/holdfast"), "copy", "--store",
                                       store, sites_.url_of(from), sites_.url_of(to)});
            return words;
        }
        if (tool == "s5cmd") {
            const bool able = std::set{from.kind, to.kind} == std::set<std::string>{"disk", "s3"};
            return able ? Words{programs + tool,           "--log",          "error", "cp",
                                sites_.url_of(from) + "*", sites_.url_of(to)}
                        : Words{};
        }
        Words words{programs + "rclone", "copy", sites_.remote_of(from, "from"), sites_.remote_of(to, "to")};
        if (from.kind == "az" && to.kind == "s3") {
            // It would ask for Azure's tier as the class, which S3 refuses.
            words.emplace_back("--s3-storage-class=STANDARD");
        }
        if (tool == "tuned") {
            const Words tuning = words_of(
                "--transfers=32 --checkers=32 --fast-list --no-check-dest --ignore-checksum "
                "--use-server-modtime "
                "--s3-disable-checksum --s3-no-head --s3-no-check-bucket --s3-use-unsigned-payload=true "
                "--s3-chunk-size=16M --s3-upload-concurrency=8 --azureblob-disable-checksum "
                "--azureblob-no-check-container --azureblob-chunk-size=16M --azureblob-upload-concurrency=8",
                ' ');
            words.insert(words.end(), tuning.begin(), tuning.end());
        }
        return words;
    }

    Cost measure_one(const std::string& tool, const Site& from, const Site& to) const {
        const testing::TempFolder state;
        Words words = command_of(tool, from, to, state / "store.db");
        words.insert(words.begin(), {std::filesystem::read_symlink("/proc/self/exe"),
                                     to.kind == "disk" ? sites_.url_of(to) : ""});
        sync_folder(state.path().c_str());
        const double servers_before = sites_.server_cpu_seconds();
        const testing::ProcessEnd end =
            testing::Process(words, {.environment = sites_.environment()}).wait(std::chrono::minutes{15});
        if (end.status != 0) {
            throw std::runtime_error(fmt::format("{} failed: {}{}", tool, end.out, end.err));
        }
        Cost cost{.server_cpu = sites_.server_cpu_seconds() - servers_before};
        std::istringstream(end.out.substr(end.out.rfind('\n'))) >> cost.wall >> cost.cpu >> cost.peak_mib;
        return cost;
    }

    std::map<std::string, Cost> run_route(const Site& original, const Site& source, const std::string& kind) {
        std::map<std::string, Cost> costs;
        for (const std::string& tool : chosen("COPY_TOOLS", "holdfast,rclone,tuned,s5cmd")) {
            const Site target{kind, fmt::format("copy-{}", ++copies_)};
            if (command_of(tool, source, target, "").empty()) {
                continue;
            }
            sites_.make(target);
            const Cost cost = costs[tool] = measure_one(tool, source, target);
            sites_.compare(original, target);
            // For a while after many files were deleted, ext4 is slow to create others.
            if (original.name == "large" || kind != "disk") {
                sites_.remove(target);
            }
            std::cout << fmt::format(
                             "    {:<14} {:6.2f} s {:6.2f} CPU s {:5.0f} MiB   emulators {:5.2f} CPU s\n",
                             tool == "tuned" ? "rclone, tuned" : tool, cost.wall, cost.cpu, cost.peak_mib,
                             cost.server_cpu)
                      << std::flush;
        }
        return costs;
    }

    void judge(const std::map<std::string, Cost>& costs) {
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

    Report& report_;
    Sites sites_;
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
        CopyBench bench(report);
        for (const std::string& shape : chosen("COPY_SHAPES", "large,small")) {
            bench.run_shape(shape, *percent);
        }
    });
}
