#include "objects/file/walk.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <cerrno>

#include "core/text.hpp"
#include "core/try.hpp"
#include "objects/file/draft.hpp"

namespace holdfast::objects {
namespace {

/// Whether the entry `name` of the folder `prefix` is, or may hold, a key past `after`.
bool reaches_past(std::string_view prefix, std::string_view name, std::string_view after) {
    if (!after.starts_with(prefix)) {
        return prefix > after;
    }
    after.remove_prefix(prefix.size());
    return name > after || (name.ends_with('/') && after.starts_with(name));
}

}  // namespace

Walk::Walk(FileDescriptor root, std::size_t batch) : batch_(batch) {
    levels_.push_back({std::move(root), ""});
}

Result<> Walk::scan(Level& level, const std::string& after) const {
    std::vector<std::string>& names = level.names;
    std::optional<std::string> ceiling;
    const auto keep_first = [&] {
        if (names.size() > batch_) {
            std::ranges::nth_element(names, names.begin() + static_cast<std::ptrdiff_t>(batch_));
            ceiling = names[batch_];
            names.resize(batch_);
        }
    };
    std::string name;
    HOLDFAST_TRY(scan_folder(level.folder.get(), [&](std::string_view entry, unsigned type) {
        name = entry;
        FileStatus status{};
        if (type == DT_DIR ||
            (type == DT_UNKNOWN &&
             ::fstatat(level.folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
             S_ISDIR(status.st_mode))) {
            name += '/';
        }
        if (name > level.reached && (!ceiling || name < *ceiling) &&
            reaches_past(level.prefix, name, after) && !is_draft_name(name)) {
            names.push_back(name);
        }
        if (names.size() >= 2 * batch_) {
            keep_first();
        }
    }));
    keep_first();
    std::ranges::sort(names, std::greater<>());
    level.has_more = ceiling.has_value();
    return {};
}

Result<std::optional<Object>> Walk::visit(Level& level) {
    std::string key = level.prefix + level.reached;
    if (key.ends_with('/')) {
        // With its slash, the name would be followed even if it has become a symlink.
        const std::string name = level.reached.substr(0, level.reached.size() - 1);
        FileDescriptor folder(
            ::openat(level.folder.get(), name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
        if (folder) {
            levels_.push_back({std::move(folder), std::move(key)});
            return std::nullopt;
        }
        if (errno == EACCES) {
            return Object{.key = std::move(key), .kind = ObjectKind::closed};
        }
    } else if (FileStatus status{};
               ::fstatat(level.folder.get(), level.reached.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) {
        return S_ISDIR(status.st_mode) ? std::nullopt : std::optional(file_object(std::move(key), status));
    }
    if (errno == ENOENT || errno == ENOTDIR) {
        return std::nullopt;
    }
    return fail(file_error("cannot list", errno).within(printable(key)));
}

Result<std::optional<Object>> Walk::next_after(const std::string& key) {
    while (!levels_.empty()) {
        Level& level = levels_.back();
        if (level.names.empty() && level.has_more) {
            HOLDFAST_TRY(scan(level, key));
        }
        if (level.names.empty()) {
            levels_.pop_back();
            continue;
        }
        level.reached = std::move(level.names.back());
        level.names.pop_back();
        if (reaches_past(level.prefix, level.reached, key)) {
            if (auto object = HOLDFAST_TRY(visit(level)); object && object->key > key) {
                return object;
            }
        }
    }
    return std::nullopt;
}

}  // namespace holdfast::objects
