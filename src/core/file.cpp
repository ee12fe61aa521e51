#include "core/file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include <holdfast/core/units.hpp>

#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast {
namespace {

/// Whether to repeat a call that just failed. An inherited descriptor may be non-blocking, so this waits for
/// it.
bool should_repeat(int descriptor, short event) {
    if (errno != EAGAIN) {
        return errno == EINTR;
    }
    pollfd ready{.fd = descriptor, .events = event, .revents = 0};
    ::poll(&ready, 1, -1);
    return true;
}

Result<std::string> read_to_end(const std::string& path, std::size_t max_bytes) {
    const FileDescriptor input(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!input) {
        return fail(system_error("cannot open", errno));
    }
    std::string text;
    std::array<char, 16 << 10> buffer{};
    while (text.size() <= max_bytes) {
        const std::size_t count = HOLDFAST_TRY(read_some(input.get(), buffer));
        if (count == 0) {
            return text;
        }
        text.append(buffer.data(), count);
    }
    return fail(Error::invalid_input("the file may be at most " + format_size(max_bytes)));
}

}  // namespace

FileDescriptor::~FileDescriptor() {
    if (descriptor_ >= 0) {
        ::close(descriptor_);
    }
}

Result<std::size_t> read_some(int descriptor, std::span<char> buffer) {
    while (true) {
        const ssize_t count = ::read(descriptor, buffer.data(), buffer.size());
        if (count >= 0) {
            return static_cast<std::size_t>(count);
        }
        if (!should_repeat(descriptor, POLLIN)) {
            return fail(system_error("cannot read", errno));
        }
    }
}

Result<std::string> read_small_file(const std::string& path, std::size_t max_bytes) {
    return read_to_end(path, max_bytes).map_error([&](const Error& error) {
        return Error::invalid_input(error.message).within(printable(path, 1000));
    });
}

Result<> write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
        if (count >= 0) {
            bytes.remove_prefix(static_cast<std::size_t>(count));
        } else if (!should_repeat(descriptor, POLLOUT)) {
            return fail(system_error("cannot write", errno));
        }
    }
    return {};
}

}  // namespace holdfast
