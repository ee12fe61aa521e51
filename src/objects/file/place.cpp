#include "objects/file/place.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include <fmt/core.h>
#include <linux/openat2.h>

#include <holdfast/objects/crc64.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "objects/bytes.hpp"
#include "objects/stores.hpp"

namespace holdfast::objects {
namespace {

constexpr int folder_flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
/// Small enough to be summed while it is still in the processor's cache.
constexpr std::size_t read_step = std::size_t{256} << 10;

FileTime file_time(const timespec& time) {
    // Nanoseconds in 64 bits reach from the year 1678 to 2262.
    constexpr std::int64_t furthest = 9'000'000'000;
    return FileTime{std::chrono::seconds{std::clamp<std::int64_t>(time.tv_sec, -furthest, furthest)} +
                    std::chrono::nanoseconds{time.tv_nsec}};
}

Result<FileDescriptor> make_folder(int parent, const std::string& name) {
    FileDescriptor folder(::openat(parent, name.c_str(), folder_flags | O_NOFOLLOW));
    if (!folder && errno == ENOENT) {
        if ((::mkdirat(parent, name.c_str(), 0777) != 0 && errno != EEXIST) || ::fsync(parent) != 0) {
            return fail(file_error(fmt::format("cannot make the folder '{}'", printable(name)), errno));
        }
        folder = FileDescriptor(::openat(parent, name.c_str(), folder_flags | O_NOFOLLOW));
    }
    if (!folder) {
        return fail(
            errno == ENOTDIR || errno == ELOOP
                ? unsafe_name(fmt::format("needs a folder '{}', where a file or symlink is", printable(name)))
                : file_error(fmt::format("cannot open the folder '{}'", printable(name)), errno));
    }
    return folder;
}

// NOLINTNEXTLINE(misc-no-recursion): once for each missing part of the path
Result<FileDescriptor> make_root(std::string_view root) {
    FileDescriptor folder(::open(std::string(root).c_str(), folder_flags));
    if (folder) {
        return folder;
    }
    if (errno != ENOENT || root == "/") {
        return fail(file_error(fmt::format("cannot open {}", printable(root)), errno));
    }
    root.remove_suffix(1);
    const std::size_t name_at = root.rfind('/') + 1;
    const FileDescriptor parent = HOLDFAST_TRY(make_root(root.substr(0, name_at)));
    return make_folder(parent.get(), std::string(root.substr(name_at)));
}

std::optional<Place> plain_place(const std::string& root, std::string_view key) {
    const std::size_t name_at = key.rfind('/') + 1;
    FileDescriptor folder = open_plain_path(root + std::string(key.substr(0, name_at)), folder_flags);
    return folder ? std::optional(Place{std::move(folder), std::string(key.substr(name_at))}) : std::nullopt;
}

}  // namespace

FileDescriptor open_plain_path(const std::string& path, int flags) {
    if (path.find("/..") != std::string::npos || path.find("//") != std::string::npos) {
        return {};
    }
    const open_how how{.flags = static_cast<unsigned>(flags), .mode = 0, .resolve = RESOLVE_NO_SYMLINKS};
    return FileDescriptor(static_cast<int>(::syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how)));
}

Error file_error(std::string_view action, int error_number) {
    const Fault fault = [&] {
        switch (error_number) {
            case ENOSPC:
            case EDQUOT:
                return Fault::disk_full;
            case ENAMETOOLONG:
            case EILSEQ:
                return Fault::unsafe_name;
            case EACCES:
            case EPERM:
            case EROFS:
            case EFBIG:
            case ENOTDIR:
                return Fault::permanent;
            case EMFILE:
            case ENFILE:
                return Fault::throttled;
            default:
                return Fault::transient;
        }
    }();
    return to_error(fault, system_error(action, error_number).message);
}

std::string file_version(const FileStatus& status) {
    return fmt::format("{:x}-{:x}-{:x}-{:x}", status.st_ino, status.st_size,
                       file_time(status.st_mtim).time_since_epoch().count(),
                       file_time(status.st_ctim).time_since_epoch().count());
}

Object file_object(std::string key, const FileStatus& status) {
    Object object{.key = std::move(key),
                  .kind = ObjectKind::special,
                  .version = file_version(status),
                  .written = file_time(status.st_ctim),
                  .attributes = {.mtime = file_time(status.st_mtim)}};
    if (S_ISREG(status.st_mode)) {
        object.kind = ObjectKind::data;
        object.size = static_cast<std::uint64_t>(status.st_size);
    } else if (S_ISLNK(status.st_mode)) {
        object.kind = ObjectKind::symlink;
    } else if (S_ISDIR(status.st_mode)) {
        object.kind = ObjectKind::folder;
    }
    return object;
}

Result<Place> Place::find(const std::string& root, std::string_view key) {
    if (auto place = plain_place(root, key)) {
        return *std::move(place);
    }
    FileDescriptor folder(::open(root.c_str(), folder_flags));
    for (std::size_t slash = key.find('/'); folder && slash != std::string_view::npos;
         slash = key.find('/')) {
        const std::string name(key.substr(0, slash));
        if (name == "..") {
            return fail(to_error(Fault::vanished, "there is no such folder"));
        }
        folder = FileDescriptor(::openat(folder.get(), name.c_str(), folder_flags | O_NOFOLLOW));
        key.remove_prefix(slash + 1);
    }
    if (!folder) {
        return fail(errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == ENAMETOOLONG
                        ? to_error(Fault::vanished, "there is no such folder")
                        : file_error("cannot open its folder", errno));
    }
    return Place{std::move(folder), std::string(key)};
}

Result<Place> Place::make(const std::string& root, std::string_view key) {
    if (auto place = plain_place(root, key)) {
        return *std::move(place);
    }
    FileDescriptor folder = HOLDFAST_TRY(make_root(root));
    for (std::size_t slash = key.find('/'); slash != std::string_view::npos; slash = key.find('/')) {
        folder = HOLDFAST_TRY(make_folder(folder.get(), std::string(key.substr(0, slash))));
        key.remove_prefix(slash + 1);
    }
    return Place{std::move(folder), std::string(key)};
}

Result<> scan_folder(int folder, const std::function<void(std::string_view, unsigned)>& visit) {
    const int own = ::openat(folder, ".", folder_flags);
    const std::unique_ptr<DIR, int (*)(DIR*)> stream(own < 0 ? nullptr : ::fdopendir(own), ::closedir);
    while (stream) {
        errno = 0;
        const dirent* entry = ::readdir(stream.get());  // NOLINT(concurrency-mt-unsafe): the stream is ours
        if (entry == nullptr) {
            break;
        }
        if (const std::string_view name = entry->d_name; name != "." && name != "..") {
            visit(name, entry->d_type);
        }
    }
    return errno == 0 ? Result<>() : fail(file_error("cannot list a folder", errno));
}

Result<std::uint64_t> read_range(int file, std::uint64_t offset, std::span<char> buffer,
                                 const Control& control, std::uint64_t before) {
    while (!buffer.empty()) {
        const ssize_t result =
            ::pread(file, buffer.data(), std::min(buffer.size(), read_step), static_cast<off_t>(offset));
        if (result <= 0) {
            return fail(result == 0 ? to_error(Fault::changed, "the file has become shorter")
                                    : file_error("cannot read", errno));
        }
        const auto count = static_cast<std::size_t>(result);
        before = crc64({buffer.data(), count}, before);
        HOLDFAST_TRY(report_bytes(control, count));
        buffer = buffer.subspan(count);
        offset += count;
    }
    return before;
}

Result<std::uint64_t> sum_range(int file, std::uint64_t offset, std::uint64_t length,
                                const Control& control) {
    std::string buffer(std::min(length, read_step), '\0');
    std::uint64_t sum = 0;
    for (std::uint64_t done = 0; done < length; done += buffer.size()) {
        const auto part = std::span(buffer).first(std::min(buffer.size(), length - done));
        sum = HOLDFAST_TRY(read_range(file, offset + done, part, {.stop = control.stop}, sum));
    }
    return sum;
}

}  // namespace holdfast::objects
