#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <holdfast/core/clock.hpp>

/// One tenant's files, made up on demand, and its quota. Three files in a hundred hold a marker. Thread-safe.
class Drive {
public:
    Drive(std::size_t number, std::size_t files);

    [[nodiscard]] const std::string& tenant() const { return tenant_; }
    [[nodiscard]] std::string_view licence() const { return licence_; }

    /// Whether the quota allows one more request now.
    [[nodiscard]] bool admit();
    /// A page of the changes from `token` on, as JSON. Its link is `link` and the next token.
    [[nodiscard]] std::optional<std::string> delta(std::size_t token, std::string_view link) const;
    [[nodiscard]] std::optional<std::string> content(std::size_t file);

    /// Edits `count` files, which plants or removes a marker in each; deletes as many; and adds as many.
    void change(std::size_t count);
    /// A line "TENANT FILE MARKER" for each marker that is there now.
    [[nodiscard]] std::string planted() const;
    /// How many versions of files have been downloaded.
    [[nodiscard]] std::size_t downloaded() const;

private:
    struct File {
        int version = 0;
        /// Its latest place in `changes_`.
        std::size_t change = 0;
        bool marked = false;
        bool deleted = false;
        bool downloaded = false;
    };

    void add_file();
    void touch(std::size_t file);
    [[nodiscard]] std::string marker(std::size_t file) const;

    std::string tenant_;
    std::string_view licence_;
    std::chrono::nanoseconds cost_;
    mutable std::mutex mutex_;
    holdfast::SteadyTime paid_until_;
    std::vector<File> files_;
    /// The file that each change was to. A token is a place in this list.
    std::vector<std::size_t> changes_;
    std::size_t downloaded_ = 0;
};
