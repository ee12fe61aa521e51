#pragma once

#include "support/object_servers.hpp"

namespace holdfast::bench {

/// A folder on disk, or a bucket or container.
struct Site {
    /// "disk", "s3" or "az".
    std::string kind;
    std::string name;
};

/// The disk and the two emulators, each of which starts when it is first needed.
class Sites {
public:
    /// Fills a folder on disk with files of random bytes.
    Site generate(const std::string& name, std::size_t files, std::size_t bytes_each) const;
    void make(const Site& site);
    void remove(const Site& site);

    /// As holdfast and s5cmd take it.
    [[nodiscard]] std::string url_of(const Site& site) const;
    /// As rclone does. The two sides are different remotes, so that it streams the bytes as the others do.
    [[nodiscard]] std::string remote_of(const Site& site, std::string_view side) const;
    [[nodiscard]] testing::Environment environment() const;

    /// Throws unless `copy` has exactly the keys and bytes of the folder `original`.
    void compare(const Site& original, const Site& copy) const;
    /// What the emulators have used so far.
    [[nodiscard]] double server_cpu_seconds() const;

private:
    testing::TempFolder folder_;
    std::map<std::string, std::unique_ptr<testing::ObjectServer>> servers_;
};

}  // namespace holdfast::bench
