#pragma once

#include <functional>
#include <map>
#include <memory>

#include "bench/drills/copy/side.hpp"

namespace holdfast::bench::copy {

using Words = std::vector<std::string>;
using Running = std::unique_ptr<testing::Process>;

/// The least that S3 takes.
inline constexpr std::size_t chunk_bytes = std::size_t{5} << 20;

/// Bytes that never repeat, so that a chunk in the wrong place shows.
[[nodiscard]] std::string noise(std::size_t size, std::uint64_t seed = 1);
/// `full`, shrunk by HOLDFAST_DRILL_SCALE.
[[nodiscard]] std::size_t scaled(std::size_t full);
[[nodiscard]] double in_mebibytes(std::uint64_t bytes);

/// Waits for `condition`, which is asked of a process that must not end first.
void await(testing::Process& process, std::string_view what, const std::function<bool()>& condition);
/// Waits until the proxy has applied so many faults in all.
void await_faults(testing::Process& process, const Proxy& proxy, std::uint64_t count);
/// Waits for its end, calling `meanwhile` often, and returns the most memory that it has held, in MiB.
[[nodiscard]] double peak_memory(testing::Process& process, const std::function<void()>& meanwhile = [] {});
/// Waits for its end, which must be with this status.
testing::ProcessEnd finish(testing::Process& process, int status = 0);

/// Each is started when it is first needed.
struct Servers {
    /// Null for "disk".
    [[nodiscard]] testing::ObjectServer* of(std::string_view kind);

    std::optional<testing::MinioServer> minio;
    std::optional<testing::AzuriteServer> azurite;
};

/// One row's source, destination and job store.
class Scene {
public:
    Scene(Servers& all, std::string_view kinds);

    /// Puts an object at the source, and expects it at the destination in the end.
    void give(const std::string& key, std::string bytes);
    /// The key "object", of so many chunks, of which the last is short.
    void give_object(std::size_t chunks, std::uint64_t seed = 1);
    /// That object, an empty one and some small ones.
    void give_tree();

    /// `holdfast copy`, through the proxies, in a working folder that no other run has had.
    [[nodiscard]] Running start_with(Words command);
    /// From one key to another. An empty key means the whole tree.
    [[nodiscard]] Running start(const std::string& from, const std::string& to, Words options);
    /// The same for one key, in chunks of `chunk_bytes`, so many at a time.
    [[nodiscard]] Running start(const std::string& key = "object", int at_once = 1);

    /// The proxy that the object's chunks pass last, and what narrows a fault to them there.
    [[nodiscard]] const Proxy& last_proxy() const;
    [[nodiscard]] std::string last_chunks() const;
    /// Starts the copy of "object", and returns once so many chunks have passed and the next is held back.
    [[nodiscard]] Running start_and_hold_after(int chunks);

    /// The destination has exactly what is expected: no more objects, no open upload and no temporary file.
    void expect_copied() const;
    /// No object at the destination is partial.
    void expect_nothing_partial() const;
    /// Bytes past those expected that were read or sent, whichever is more, by the proxies' count.
    [[nodiscard]] std::uint64_t moved_again() const;
    /// Says how much that is, which must be no more than so many chunks.
    [[nodiscard]] std::string expect_rework_within(std::size_t chunks) const;
    /// Says how many fired, which must be at least `least`.
    [[nodiscard]] std::string expect_faults(std::uint64_t least = 1) const;

    Servers& servers;
    std::string route;
    Side source;
    Side destination;
    testing::TempFolder folder;
    testing::Environment environment;
    std::map<std::string, std::string> expected;

private:
    int runs_ = 0;
};

}  // namespace holdfast::bench::copy
