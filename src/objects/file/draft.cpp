#include "objects/file/draft.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>

#include <fmt/core.h>

#include <holdfast/objects/crc64.hpp>

#include "core/random.hpp"
#include "core/try.hpp"
#include "objects/bytes.hpp"
#include "objects/file/stamp.hpp"
#include "objects/stores.hpp"

namespace holdfast::objects {
namespace {

constexpr std::string_view draft_start = ".holdfast-";
constexpr std::string_view draft_end = ".part";
constexpr std::size_t draft_digits = 32;
constexpr std::size_t disk_block = 4096;
constexpr int new_file_flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;

/// Keeps other writers of Holdfast from changing names in a folder between a check and a rename.
class FolderLock {
public:
    explicit FolderLock(int folder) : folder_(folder) { ::flock(folder_, LOCK_EX); }
    FolderLock(const FolderLock&) = delete;
    FolderLock& operator=(const FolderLock&) = delete;
    ~FolderLock() { ::flock(folder_, LOCK_UN); }

private:
    int folder_;
};

/// It depends on the key alone, so that any later `put` of that key removes one that a crash has left.
std::string put_draft_name(const Place& place) {
    return fmt::format("{}{}{}", draft_start, hex(fingerprint_of(place.name)).substr(0, draft_digits),
                       draft_end);
}

/// Writes whole blocks past the page cache, which saves copying bytes that must be synced anyway. Returns
/// how many bytes that took care of.
std::size_t write_direct(int file, std::uint64_t offset, std::string_view bytes) {
    constexpr std::size_t worthwhile = std::size_t{256} << 10;
    if (bytes.size() < worthwhile || offset % disk_block != 0 ||
        reinterpret_cast<std::uintptr_t>(bytes.data()) % disk_block != 0 ||
        ::fcntl(file, F_SETFL, O_DIRECT) != 0) {
        return 0;
    }
    const auto size = bytes.size() - (bytes.size() % disk_block);
    // With its blocks allocated, a write need not keep the other chunks' writers waiting.
    ::fallocate(file, 0, static_cast<off_t>(offset), static_cast<off_t>(size));
    const ssize_t written = ::pwrite(file, bytes.data(), size, static_cast<off_t>(offset));
    ::fcntl(file, F_SETFL, 0);
    return written < 0 ? 0 : static_cast<std::size_t>(written);
}

Result<> write_at(int file, std::uint64_t offset, std::string_view bytes) {
    for (std::size_t done = write_direct(file, offset, bytes); done < bytes.size();) {
        const ssize_t written =
            ::pwrite(file, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
        if (written < 0) {
            return fail(file_error("cannot write", errno));
        }
        done += static_cast<std::size_t>(written);
    }
    return {};
}

/// A draft that has a name is no easier to read than the file that it will replace.
mode_t draft_mode(const Place& place) {
    struct stat status{};
    const bool replaces =
        ::fstatat(place.folder.get(), place.name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0;
    return replaces ? (status.st_mode & 0666) | 0600 : 0666;
}

}  // namespace

bool is_draft_name(std::string_view name) {
    return name.size() == draft_start.size() + draft_digits + draft_end.size() &&
           name.starts_with(draft_start) && name.ends_with(draft_end) &&
           name.find_first_not_of("0123456789abcdef", draft_start.size()) == name.size() - draft_end.size();
}

std::string draft_prefix(const Write& write) {
    const std::string owner = hex(fingerprint_of(write.stamp + "/" + write.key));
    return std::string(draft_start) + owner.substr(0, draft_digits / 2);
}

Result<Draft> Draft::for_put(const Place& place) {
    FileDescriptor file(::openat(place.folder.get(), ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0666));
    std::string name;
    if (!file && errno == EOPNOTSUPP) {
        name = put_draft_name(place);
        const FolderLock lock(place.folder.get());
        ::unlinkat(place.folder.get(), name.c_str(), 0);
        file = FileDescriptor(::openat(place.folder.get(), name.c_str(), new_file_flags, draft_mode(place)));
    }
    if (!file) {
        return fail(file_error("cannot create a file", errno));
    }
    return Draft(place, std::move(file), std::move(name));
}

Result<std::string> Draft::create(const Place& place, const Write& write) {
    std::string name = fmt::format("{}{:016x}{}", draft_prefix(write), random_bits(), draft_end);
    const FileDescriptor file(::openat(place.folder.get(), name.c_str(), new_file_flags, draft_mode(place)));
    if (!file || ::fsync(place.folder.get()) != 0) {
        return fail(file_error("cannot create a file", errno));
    }
    return name;
}

Result<Draft> Draft::open(const Place& place, const std::string& name, bool to_publish) {
    if (!is_draft_name(name)) {
        return fail(Error::invalid_input("the upload is not one to a file"));
    }
    Draft draft(place,
                FileDescriptor(::openat(place.folder.get(), name.c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC)),
                name);
    if (!draft.file_ && errno != ENOENT) {
        return fail(file_error("cannot open the unfinished file", errno));
    }
    if (draft.file_ && ::flock(draft.file(), (to_publish ? LOCK_EX : LOCK_SH) | LOCK_NB) != 0 &&
        errno == EWOULDBLOCK) {
        return fail(to_error(Fault::throttled, "another worker is using the unfinished file"));
    }
    if (!draft.has_its_name()) {
        return fail(to_error(Fault::upload_gone, "the unfinished file is gone"));
    }
    return draft;
}

bool Draft::has_its_name() const {
    FileStatus own{};
    FileStatus named{};
    return ::fstat(file(), &own) == 0 &&
           ::fstatat(place_->folder.get(), name_.c_str(), &named, AT_SYMLINK_NOFOLLOW) == 0 &&
           own.st_ino == named.st_ino;
}

Result<> Draft::write(std::uint64_t offset, const Payload& payload, const Control& control) const {
    std::uint64_t sum = 0;
    for (std::uint64_t done = 0; done < payload.size;) {
        const std::string_view piece = HOLDFAST_TRY(piece_at(payload, done));
        HOLDFAST_TRY(report_bytes(control, piece.size()));
        HOLDFAST_TRY(write_at(file(), offset + done, piece));
        // Pieces come from a second reading of the source, which no server will check here.
        sum = payload.piece ? crc64(piece, sum) : payload.crc64;
        done += piece.size();
    }
    return sum == payload.crc64 ? Result<>() : fail(payload_damaged());
}

bool Draft::link_as(const std::string& name) const {
    const int folder = place_->folder.get();
    // Before Linux 6.10 the quicker way needs a privilege.
    return ::linkat(file(), "", folder, name.c_str(), AT_EMPTY_PATH) == 0 ||
           ::linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", file()).c_str(), folder, name.c_str(),
                    AT_SYMLINK_FOLLOW) == 0;
}

Result<> Draft::check_condition(const Write& write) const {
    FileStatus status{};
    if (::fstatat(place_->folder.get(), place_->name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
        if (errno != ENOENT) {
            return fail(file_error("cannot look at the file to replace", errno));
        }
        return write.replaces ? fail(to_error(Fault::lost_race, "the file to replace has been removed"))
                              : Result<>();
    }
    if (!S_ISREG(status.st_mode)) {
        return fail(
            unsafe_name(S_ISDIR(status.st_mode) ? "is that of a folder" : "is that of a symlink or device"));
    }
    if (write.replaces != file_version(status)) {
        return fail(to_error(Fault::lost_race, "another writer has put a file there"));
    }
    // A private file stays private.
    ::fchmod(file(), status.st_mode & 0777);
    return {};
}

Result<> Draft::link_or_rename(const Write& write) const {
    if (name_.empty() && !write.replaces && link_as(place_->name)) {
        return {};
    }
    const int folder = place_->folder.get();
    const FolderLock lock(folder);
    HOLDFAST_TRY(check_condition(write));
    const std::string from = name_.empty() ? put_draft_name(*place_) : name_;
    if (name_.empty()) {
        ::unlinkat(folder, from.c_str(), 0);
        if (!link_as(from)) {
            return fail(file_error("cannot name the file", errno));
        }
    } else if (!has_its_name()) {
        return fail(to_error(Fault::transient, "another writer has removed the unfinished file"));
    }
    const char* to = place_->name.c_str();
    // NFS lacks the flag, and there the check above must do.
    if (::renameat2(folder, from.c_str(), folder, to, write.replaces ? 0 : RENAME_NOREPLACE) == 0 ||
        (errno == EINVAL && ::renameat(folder, from.c_str(), folder, to) == 0)) {
        return {};
    }
    const Error error = file_error("cannot name the file", errno);
    if (name_.empty()) {
        ::unlinkat(folder, from.c_str(), 0);
    }
    return fail(error);
}

void Draft::label(const Write& write) const {
    set_file_stamp(file(), write);
    if (const auto& mtime = write.attributes.mtime) {
        const auto seconds = std::chrono::floor<std::chrono::seconds>(*mtime);
        const std::array<timespec, 2> times{
            {{0, UTIME_OMIT}, {seconds.time_since_epoch().count(), (*mtime - seconds).count()}}};
        // Some mounts let only their owner set times, and the bytes matter more.
        ::futimens(file(), times.data());
    }
}

Result<> Draft::check_written() const {
    return ::sync_file_range(file(), 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE) == 0
               ? Result<>()
               : fail(file_error("cannot write", errno));
}

Result<std::string> Draft::take_name(const Write& write) const {
    HOLDFAST_TRY(link_or_rename(write));
    FileStatus status{};
    if (::fstat(file(), &status) != 0) {
        return fail(file_error("cannot look at the file", errno));
    }
    return file_version(status);
}

Result<std::string> Draft::publish(const Write& write) const {
    if (::fsync(file()) != 0) {
        return fail(file_error("cannot sync the file", errno));
    }
    std::string version = HOLDFAST_TRY(take_name(write));
    // A file's first link changes its inode too.
    if ((name_.empty() && ::fsync(file()) != 0) || ::fsync(place_->folder.get()) != 0) {
        return fail(file_error("cannot sync the file's name", errno));
    }
    return version;
}

void Draft::discard() const {
    if (!name_.empty()) {
        const FolderLock lock(place_->folder.get());
        if (has_its_name()) {
            ::unlinkat(place_->folder.get(), name_.c_str(), 0);
        }
    }
}

}  // namespace holdfast::objects
