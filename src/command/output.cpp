#include "command/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <fmt/core.h>

#include "core/random.hpp"
#include "core/text.hpp"
#include "core/try.hpp"

// A piece is its stream's letter, and then either `holds_bytes` and those, or `names_file` and "SIZE NAME".

namespace holdfast::command {
namespace {

constexpr char holds_bytes = ':';
constexpr char names_file = '@';
constexpr std::size_t piece_bytes = std::size_t{256} << 10;

std::string output_folder(const StoreFile& store, const std::string& queue) {
    return fmt::format("{}-{}", store.string(), queue);
}

FileDescriptor open_folder(const std::string& path) {
    return FileDescriptor(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

std::string path_of(const FileDescriptor& file) {
    return fmt::format("/proc/self/fd/{}", file.get());
}

/// What happens on a disk that is nearly full is for the store to decide.
bool has_ample_room(const FileDescriptor& file) {
    constexpr std::uint64_t ample_bytes = std::uint64_t{256} << 20;
    struct statvfs disk{};
    return ::fstatvfs(file.get(), &disk) == 0 && disk.f_bavail * disk.f_frsize > ample_bytes;
}

}  // namespace

OutputWriter::OutputWriter(Job& job, Stream stream, StoreFile store)
    : job_(job), stream_(stream), store_(std::move(store)) {}

Result<> OutputWriter::write(std::string_view bytes) {
    if (pending_.append(bytes).size() < piece_bytes) {
        return {};
    }
    if (!store_.empty()) {
        open_file();
    }
    return flush();
}

Result<> OutputWriter::finish() {
    HOLDFAST_TRY(flush());
    return keep_file();
}

Result<> OutputWriter::flush() {
    if (!pending_.empty() && !write_to_file()) {
        HOLDFAST_TRY(keep_file());
        HOLDFAST_TRY(job_.append_output(std::string{static_cast<char>(stream_), holds_bytes} + pending_));
    }
    pending_.clear();
    return {};
}

void OutputWriter::open_file() {
    const StoreFile store = std::exchange(store_, {});
    const std::string folder = output_folder(store, job_.queue().name());
    ::mkdir(folder.c_str(), 0700);
    folder_ = open_folder(folder);
    const FileDescriptor parent = open_folder(store.parent_path());
    if (!folder_ || !parent) {
        return;
    }
    FileDescriptor file(::openat(folder_.get(), ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
    if (file && ::access(path_of(file).c_str(), F_OK) == 0 && ::fsync(parent.get()) == 0) {
        file_ = std::move(file);
    }
}

bool OutputWriter::write_to_file() {
    if (!file_ || !has_ample_room(file_) || !write_all(file_.get(), pending_)) {
        return false;
    }
    file_bytes_ += pending_.size();
    // The disk works while the command does.
    if (constexpr std::uint64_t step = std::uint64_t{4} << 20; file_bytes_ % step < pending_.size()) {
        ::sync_file_range(file_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
    }
    return true;
}

Result<> OutputWriter::keep_file() {
    const FileDescriptor file = std::move(file_);
    if (!file || file_bytes_ == 0 || job_.stop_reason() == StopReason::lost) {
        return {};
    }
    // A name of its own, so that a worker which has lost the job cannot replace the new owner's file.
    const std::string name = random_id();
    if (::linkat(AT_FDCWD, path_of(file).c_str(), folder_.get(), name.c_str(), AT_SYMLINK_FOLLOW) != 0 ||
        ::fsync(file.get()) != 0 || ::fsync(folder_.get()) != 0) {
        return fail(system_error("cannot keep the output beside the store", errno));
    }
    return job_.append_output(
        fmt::format("{}{}{} {}", static_cast<char>(stream_), names_file, file_bytes_, name));
}

Stream stream_of(std::string_view piece) {
    return piece.starts_with(static_cast<char>(Stream::output)) ? Stream::output : Stream::errors;
}

Result<> read_piece(std::string_view piece, const StoreFile& store, const std::string& queue,
                    const std::function<Result<>(std::string_view)>& take) {
    if (piece.size() >= 2 && piece[1] == holds_bytes) {
        return take(piece.substr(2));
    }
    const auto words = split(piece.substr(std::min<std::size_t>(piece.size(), 2)), ' ');
    auto left = parse_number<std::uint64_t>(words.front());
    if (!left || words.size() != 2 || words[1].find('/') != std::string_view::npos || store.empty()) {
        return fail(Error::permanent("a line's output is damaged"));
    }
    const std::string path = fmt::format("{}/{}", output_folder(store, queue), words[1]);
    const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) {
        return fail(system_error("cannot read a line's output in " + printable(path, 1000), errno));
    }
    for (std::string buffer(piece_bytes, '\0'); *left > 0;) {
        const std::size_t count = HOLDFAST_TRY(
            read_some(file.get(), std::span(buffer).first(std::min<std::uint64_t>(*left, buffer.size()))));
        if (count == 0) {
            return fail(Error::permanent("a line's output is cut short in " + printable(path, 1000)));
        }
        HOLDFAST_TRY(take({buffer.data(), count}));
        *left -= count;
    }
    return {};
}

Result<> delete_output_files(const StoreFile& store, const std::string& queue) {
    std::error_code error;
    if (!store.empty()) {
        std::filesystem::remove_all(output_folder(store, queue), error);
    }
    // Another copy may be deleting them too.
    return error && error != std::errc::no_such_file_or_directory
               ? fail(system_error("cannot delete " + printable(output_folder(store, queue), 1000),
                                   error.value()))
               : Result<>();
}

}  // namespace holdfast::command
