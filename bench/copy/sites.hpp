#pragma once

#include "support/delay_line.hpp"
#include "support/object_servers.hpp"

namespace holdfast::bench {

/// A folder on disk, or a bucket or container.
struct Site {
    /// "disk", "s3" or "az".
    std::string kind;
    std::string name;
};

/// Sizes by key.
using Layout = std::map<std::string, std::size_t>;

/// The disk and the two emulators, each of which starts when it is first needed.
class Sites {
public:
    static constexpr Duration round_trip{50};

    /// Fills a folder on disk with files of random bytes.
    Site generate(const std::string& name, const Layout& layout) const;
    void make(const Site& site);
    void remove(const Site& site);

    /// As holdfast and s5cmd take it.
    [[nodiscard]] std::string url_of(const Site& site) const;
    /// As rclone does. The two sides are different remotes, so that it streams the bytes as the others do.
    [[nodiscard]] std::string remote_of(const Site& site, std::string_view side) const;
    /// With `far`, the servers are reached through a proxy that adds `round_trip`.
    [[nodiscard]] testing::Environment environment(bool far = false) const;
    [[nodiscard]] const testing::ObjectServer& server(const std::string& kind) const {
        return *servers_.at(kind);
    }

    /// Throws unless `copy` has exactly the keys and sizes of the folder `original`, and perhaps its bytes.
    void compare(const Site& original, const Site& copy, bool with_bytes) const;
    /// What the emulators have used so far.
    [[nodiscard]] double server_cpu_seconds() const;

private:
    testing::TempFolder folder_;
    std::map<std::string, std::unique_ptr<testing::ObjectServer>> servers_;
    std::map<std::string, testing::DelayLine> delay_lines_;
};

}  // namespace holdfast::bench
