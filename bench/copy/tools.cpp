#include "bench/copy/tools.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>
#include <set>
#include <sstream>

#include <fmt/core.h>

#include "bench/support/report.hpp"
#include "core/file.hpp"
#include "core/text.hpp"

namespace holdfast::bench {
namespace {

constexpr std::string_view rclone_tuning =
    "--transfers=32 --checkers=32 --fast-list --no-check-dest --ignore-checksum --use-server-modtime "
    "--s3-disable-checksum --s3-no-head --s3-no-check-bucket --s3-use-unsigned-payload=true "
    "--s3-chunk-size=16M --s3-upload-concurrency=8 --azureblob-disable-checksum "
    "--azureblob-no-check-container --azureblob-chunk-size=16M --azureblob-upload-concurrency=8";

void sync_folder(const char* folder) {
    ::syncfs(FileDescriptor(::open(folder, O_RDONLY | O_CLOEXEC)).get());
}

Words command_of(const Errand& errand, const Sites& sites, const std::string& store) {
    const auto& [tool, from, to, verb, far] = errand;
    const bool copies = verb == Errand::Verb::copy;
    const std::string programs = HOLDFAST_SOURCE_DIR "/build/programs/";
    if (tool == "holdfast") {
        Words words = words_of(environment_variable("COPY_WRAP").value_or(""), ' ');
        words.insert(words.end(), {HOLDFAST_BINARY_DIR + std::string("/bin/holdfast"), "--store", store,
                                   copies ? "copy" : "verify", sites.url_of(from), sites.url_of(to)});
        return words;
    }
    if (tool == "cp") {
        return {"cp", "-a", sites.url_of(from) + ".", sites.url_of(to)};
    }
    if (tool == "s5cmd") {
        return {programs + tool, "--log", "error", "cp", sites.url_of(from) + "*", sites.url_of(to)};
    }
    Words words{programs + "rclone", copies ? "copy" : "check", sites.remote_of(from, "from"),
                sites.remote_of(to, "to")};
    if (from.kind == "az" && to.kind == "s3") {
        // It would ask for Azure's tier as the class, which S3 refuses.
        words.emplace_back("--s3-storage-class=STANDARD");
    }
    const Words tuning = words_of(tool == "tuned" ? rclone_tuning : "", ' ');
    words.insert(words.end(), tuning.begin(), tuning.end());
    return words;
}

}  // namespace

Words words_of(std::string_view text, char separator) {
    Words words;
    for (const std::string_view word : split(text, separator)) {
        if (!word.empty()) {
            words.emplace_back(word);
        }
    }
    return words;
}

bool Errand::is_possible() const {
    using Kinds = std::set<std::string>;
    const Kinds kinds{from.kind, to.kind};
    return (tool != "s5cmd" || kinds == Kinds{"disk", "s3"}) && (tool != "cp" || kinds == Kinds{"disk"});
}

Cost Errand::measure(const Sites& sites) const {
    const testing::TempFolder state;
    Words words = command_of(*this, sites, state / "store.db");
    words.insert(words.begin(), {std::filesystem::read_symlink("/proc/self/exe"),
                                 to.kind == "disk" && verb == Verb::copy ? sites.url_of(to) : ""});
    sync_folder(state.path().c_str());
    const double servers_before = sites.server_cpu_seconds();
    const testing::ProcessEnd end =
        testing::Process(words, {.environment = sites.environment(far)}).wait(std::chrono::minutes{15});
    if (end.status != 0) {
        throw std::runtime_error(fmt::format("{} failed: {}{}", tool, end.out, end.err));
    }
    Cost cost{.server_cpu = sites.server_cpu_seconds() - servers_before};
    std::istringstream(end.out.substr(end.out.rfind('\n'))) >> cost.wall >> cost.cpu >> cost.peak_mib;
    return cost;
}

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

}  // namespace holdfast::bench
