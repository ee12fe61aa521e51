#include "core/file.hpp"

#include <poll.h>
#include <unistd.h>

#include <cerrno>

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
