#pragma once

#include <sys/stat.h>

#include <holdfast/objects/store.hpp>

#include "core/file.hpp"

namespace holdfast::objects {

using FileStatus = struct stat;

/// The error of a failed system call, classified.
[[nodiscard]] Error file_error(std::string_view action, int error_number);

[[nodiscard]] std::string file_version(const FileStatus& status);
[[nodiscard]] Object file_object(std::string key, const FileStatus& status);

/// Opens an absolute path in one call, unless it has a symlink or `..` in it. After any failure, go folder
/// by folder, which finds out why.
[[nodiscard]] FileDescriptor open_plain_path(const std::string& path, int flags);

/// Where a key is on disk: an open folder, reached without following any symlink below the root, and a name
/// in it. The name is empty for a key that ends in `/`.
struct Place {
    FileDescriptor folder;
    std::string name;

    /// `vanished` if there is no such folder.
    [[nodiscard]] static Result<Place> find(const std::string& root, std::string_view key);
    /// Makes the folders that are lacking, durably. `unsafe_name` if something else has the name of one.
    [[nodiscard]] static Result<Place> make(const std::string& root, std::string_view key);
};

/// Calls `visit` with the name and `d_type` of each entry of a folder.
[[nodiscard]] Result<> scan_folder(int folder,
                                   const std::function<void(std::string_view name, unsigned type)>& visit);

/// Fills `buffer`, and returns its CRC, continued from `before`. `changed` if the file ends first.
[[nodiscard]] Result<std::uint64_t> read_range(int file, std::uint64_t offset, std::span<char> buffer,
                                               const Control& control, std::uint64_t before = 0);

/// The CRC of a range of any length.
[[nodiscard]] Result<std::uint64_t> sum_range(int file, std::uint64_t offset, std::uint64_t length,
                                              const Control& control);

}  // namespace holdfast::objects
