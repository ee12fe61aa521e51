#pragma once

#include "objects/file/place.hpp"

namespace holdfast::objects {

/// Whether this is the name of a draft, which listings hide and no key may have.
[[nodiscard]] bool is_draft_name(std::string_view name);

/// How the names of this write's drafts begin.
[[nodiscard]] std::string draft_prefix(const Write& write);

/// A file that is being written, in the folder where it will appear. Its Place must outlive it.
class Draft {
public:
    /// For one `put`. Where the file system allows, it has no name, so that no crash can leave it behind.
    /// Otherwise the next try replaces it.
    [[nodiscard]] static Result<Draft> for_put(const Place& place);
    /// Makes an empty one that lasts, and returns its name.
    [[nodiscard]] static Result<std::string> create(const Place& place, const Write& write);
    /// One that `create` made. It cannot be opened to publish while it is open to fill, nor the other way
    /// round, so that a late chunk never reaches a file that has appeared.
    [[nodiscard]] static Result<Draft> open(const Place& place, const std::string& name, bool to_publish);

    [[nodiscard]] int file() const { return file_.get(); }
    [[nodiscard]] Result<> write(std::uint64_t offset, const Payload& payload, const Control& control) const;
    /// Gives it the write's time and stamp.
    void label(const Write& write) const;
    /// Syncs it, takes the name, and syncs that. Returns its version.
    [[nodiscard]] Result<std::string> publish(const Write& write) const;
    /// After a sync of the whole file system: fails if this file's bytes could not be written.
    [[nodiscard]] Result<> check_written() const;
    /// Gives it the place's name, if the write's condition holds. Returns its version.
    [[nodiscard]] Result<std::string> take_name(const Write& write) const;
    /// Removes its name, if that is still its own.
    void discard() const;

private:
    Draft(const Place& place, FileDescriptor file, std::string name)
        : place_(&place), file_(std::move(file)), name_(std::move(name)) {}

    [[nodiscard]] bool has_its_name() const;
    [[nodiscard]] bool link_as(const std::string& name) const;
    [[nodiscard]] Result<> check_condition(const Write& write) const;
    [[nodiscard]] Result<> link_or_rename(const Write& write) const;

    const Place* place_;
    FileDescriptor file_;
    /// Empty if it has none.
    std::string name_;
};

}  // namespace holdfast::objects
