#pragma once

#include "objects/file/place.hpp"

namespace holdfast::objects {

/// Goes through a tree in the order of its keys. It holds a bounded number of each open folder's names, and
/// scans a larger folder again for the next ones.
class Walk {
public:
    explicit Walk(FileDescriptor root, std::size_t batch = 50'000);

    /// The first object after `key`, which must not be before the one that it last gave.
    [[nodiscard]] Result<std::optional<Object>> next_after(const std::string& key);

private:
    struct Level {
        FileDescriptor folder;
        std::string prefix;
        /// What is still to visit, the first name last. The names of folders end in `/`.
        std::vector<std::string> names{};
        /// The last name that was taken from `names`.
        std::string reached{};
        bool has_more = true;
    };

    [[nodiscard]] Result<> scan(Level& level, const std::string& after) const;
    [[nodiscard]] Result<std::optional<Object>> visit(Level& level);

    std::size_t batch_;
    std::vector<Level> levels_;
};

}  // namespace holdfast::objects
