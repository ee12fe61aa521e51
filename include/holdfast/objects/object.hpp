#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace holdfast::objects {

using FileTime = std::chrono::sys_time<std::chrono::nanoseconds>;

/// What travels with an object's bytes. A file keeps only the time.
struct Attributes {
    /// Those of cache-control, content-disposition, content-encoding, content-language and content-type.
    std::map<std::string, std::string> headers{};
    /// The user's own, by lower-case name.
    std::map<std::string, std::string> metadata{};
    /// A file's modification time. The clouds keep it as the metadata `mtime`, in rclone's formats.
    std::optional<FileTime> mtime{};

    bool operator==(const Attributes&) const = default;
};

enum class ObjectKind {
    data,
    folder,   ///< An empty object that stands for a folder.
    symlink,  ///< It is never followed, and cannot be read.
    special,  ///< A pipe, socket or device, which cannot be read.
    closed,   ///< A folder on disk that may not be listed. Its key ends in `/`.
};

/// One version of an object. All listings give the members down to `archived`. The rest come from `stat`
/// and `read`, and from listings where `Capabilities::lists_attributes` says so.
struct Object {
    /// Relative to the store's root.
    std::string key{};
    ObjectKind kind = ObjectKind::data;
    std::uint64_t size = 0;
    /// Differs whenever the bytes do: an ETag, or a file's inode, size, mtime and ctime.
    std::string version{};
    /// When it was last written, by the store's clock, perhaps cut to whole seconds. A file's ctime.
    FileTime written{};
    /// In hexadecimal, or empty. Equal ones show equal bytes. Unequal ones show nothing unless
    /// `md5_is_certain`, as S3's listing does not tell an MD5 from the ETag of an encrypted object.
    std::string md5{};
    bool archived = false;

    bool md5_is_certain = false;
    /// The CRC-64/NVME of all of it, as the store keeps it or as Holdfast recorded it.
    std::optional<std::uint64_t> crc64{};
    /// The `Write::stamp` that it was written with, or empty. A file keeps it only with its time, and
    /// where there are extended attributes.
    std::string stamp{};
    Attributes attributes{};
};

/// In the form of `Object::md5`.
[[nodiscard]] std::string md5_hex(std::string_view bytes);

}  // namespace holdfast::objects
