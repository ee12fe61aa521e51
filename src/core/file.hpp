#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <holdfast/core/result.hpp>

namespace holdfast {

/// Owns a file descriptor.
class FileDescriptor {
public:
    FileDescriptor() = default;
    explicit FileDescriptor(int descriptor) : descriptor_(descriptor) {}
    FileDescriptor(FileDescriptor&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
    FileDescriptor& operator=(FileDescriptor&& other) noexcept {
        FileDescriptor taken(std::move(other));
        std::swap(descriptor_, taken.descriptor_);
        return *this;
    }
    ~FileDescriptor();

    [[nodiscard]] int get() const { return descriptor_; }
    explicit operator bool() const { return descriptor_ >= 0; }

private:
    int descriptor_ = -1;
};

/// Reads what is there, waiting until something is. Zero means the end.
[[nodiscard]] Result<std::size_t> read_some(int descriptor, std::span<char> buffer);

/// All of a file or pipe that a user has named. Any error is `invalid_input`, and begins with the path.
[[nodiscard]] Result<std::string> read_small_file(const std::string& path, std::size_t max_bytes);

/// Writes all of `bytes`, waiting for room where needed.
[[nodiscard]] Result<> write_all(int descriptor, std::string_view bytes);

}  // namespace holdfast
