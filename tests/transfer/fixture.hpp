#pragma once

#include <atomic>
#include <filesystem>
#include <fstream>
#include <random>

#include <fmt/core.h>

#include <holdfast/transfer/copy.hpp>
#include <holdfast/transfer/status.hpp>

#include "support/backend_test.hpp"
#include "support/eventually.hpp"
#include "support/temp_folder.hpp"
#include "transfer/watched_store.hpp"

namespace holdfast::testing {

using namespace std::chrono_literals;
using objects::Fault;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using transfer::Outcome;
using transfer::Summary;

/// Bytes by key.
using Tree = std::map<std::string, std::string>;

inline constexpr std::size_t chunk = 16 << 10;

inline std::string noise(std::size_t size, std::uint64_t seed = 1) {
    std::mt19937_64 random(seed);
    std::vector<std::uint64_t> words((size / 8) + 1);
    std::ranges::generate(words, std::ref(random));
    return {reinterpret_cast<const char*>(words.data()), size};
}

inline void write_tree(const std::filesystem::path& root, const Tree& tree) {
    for (const auto& [key, bytes] : tree) {
        std::filesystem::create_directories((root / key).parent_path());
        std::ofstream(root / key, std::ios::binary) << bytes;
    }
}

/// Hidden files too, so that one that is left behind shows.
inline Tree read_tree(const std::filesystem::path& root) {
    Tree tree;
    std::error_code absent;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root, absent)) {
        if (entry.is_regular_file() && !entry.is_symlink()) {
            tree[entry.path().lexically_relative(root)] = read_file(entry.path());
        }
    }
    return tree;
}

/// Compares without printing the bytes.
inline ::testing::AssertionResult holds_exactly(const std::filesystem::path& root, const Tree& wanted) {
    const Tree found = read_tree(root);
    auto result = found == wanted ? ::testing::AssertionSuccess() : ::testing::AssertionFailure();
    for (const auto& [key, bytes] : found) {
        const bool right = wanted.contains(key) && wanted.at(key) == bytes;
        result << (right ? "" : key + " is wrong or unwanted; ");
    }
    return result << found.size() << " of " << wanted.size() << " files are there";
}

inline ::testing::AssertionResult ended_with(const Summary& summary, std::uint64_t copied,
                                             std::uint64_t skipped, std::uint64_t failed = 0) {
    const transfer::Totals& totals = summary.totals;
    const bool right = totals.copied == copied && totals.skipped == skipped && totals.failed == failed;
    return (right && !summary.interruption ? ::testing::AssertionSuccess() : ::testing::AssertionFailure())
           << "copied " << totals.copied << ", skipped " << totals.skipped << ", failed " << totals.failed
           << " " << ::testing::PrintToString(summary.failures) << " "
           << summary.interruption.value_or(Error{}).message;
}

inline Result<> fault(Fault kind) {
    return fail(objects::to_error(kind, "injected"));
}

/// A copy from the folder `src` to `dst`, through stores that can be watched.
class CopyRig {
public:
    explicit CopyRig(const std::string& backend_name = "sqlite") : backend(make_backend(backend_name)) {
        std::filesystem::create_directory(src);
        watch(transfer::open_route(src.string(), dst.string()).value());
        options.on_object = [this](const transfer::ObjectReport& report) {
            reports[report.key] = report;
            return Result<>();
        };
    }

    void watch(transfer::Route real) {
        route = std::move(real);
        route.source.store = source = std::make_shared<WatchedStore>(route.source.store);
        route.destination.store = destination = std::make_shared<WatchedStore>(route.destination.store);
    }

    Summary copy() {
        stop = {};
        return transfer::Copy::enter(client, route, options).value().run(stop.get_token()).value();
    }

    /// Runs until `name` is to be called on the destination for the `count`th time.
    Summary copy_until(const std::string& name, std::size_t count) {
        destination->before = [&, this](const StoreCall& call) {
            return call.name == name && destination->count(name) >= count ? interrupt() : Result<>();
        };
        Summary summary = copy();
        destination->before = {};
        EXPECT_TRUE(summary.interruption);
        return summary;
    }

    Result<> interrupt() const {
        stop.request_stop();
        return fault(Fault::cancelled);
    }

    [[nodiscard]] ::testing::AssertionResult is_copied() const { return holds_exactly(dst, read_tree(src)); }

    TempFolder folder;
    std::filesystem::path src = folder / "src";
    std::filesystem::path dst = folder / "dst";
    std::unique_ptr<Backend> backend;
    Client client = backend->open();
    transfer::Route route;
    std::shared_ptr<WatchedStore> source;
    std::shared_ptr<WatchedStore> destination;
    Metrics metrics;
    transfer::Options options{
        .concurrency = 4, .chunk_bytes = chunk, .attempts = 3, .backoff = 1ms, .metrics = &metrics};
    std::map<std::string, transfer::ObjectReport> reports;
    std::stop_source stop;
};

class Copying : public ::testing::Test, protected CopyRig {};

class CopyingOnStore : public ::testing::TestWithParam<std::string>, protected CopyRig {
protected:
    CopyingOnStore() : CopyRig(GetParam()) {}
};

inline Tree numbered_files(std::size_t count) {
    Tree tree;
    while (tree.size() < count) {
        tree[fmt::format("f{:04}", tree.size())] = noise(10, tree.size());
    }
    return tree;
}

}  // namespace holdfast::testing
