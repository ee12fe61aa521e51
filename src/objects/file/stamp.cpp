#include "objects/file/stamp.hpp"

#include <sys/xattr.h>

#include <array>

#include <fmt/core.h>

namespace holdfast::objects {
namespace {

/// Short, so that the attribute fits in an inode of ext4.
constexpr const char* stamp_attribute = "user.holdfast";

std::string stamp_preface(std::uint64_t size, FileTime mtime) {
    return fmt::format("{:x} {:x} ", size, mtime.time_since_epoch().count());
}

}  // namespace

void set_file_stamp(int file, const Write& write) {
    if (write.attributes.mtime && !write.stamp.empty()) {
        const std::string record = stamp_preface(write.size, *write.attributes.mtime) + write.stamp;
        ::fsetxattr(file, stamp_attribute, record.data(), record.size(), 0);
    }
}

void read_file_stamp(const std::string& path, Object& object) {
    std::array<char, 128> buffer{};
    const ssize_t size = object.kind == ObjectKind::data
                             ? ::lgetxattr(path.c_str(), stamp_attribute, buffer.data(), buffer.size())
                             : 0;
    if (size > 0) {
        const std::string_view record(buffer.data(), static_cast<std::size_t>(size));
        const std::string preface = stamp_preface(object.size, *object.attributes.mtime);
        object.stamp = record.starts_with(preface) ? record.substr(preface.size()) : "";
    }
}

}  // namespace holdfast::objects
