#include "cli/terminal.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <climits>

#include <fmt/core.h>

#include <holdfast/core/log.hpp>
#include <holdfast/ops/monitor.hpp>

#include "core/file.hpp"
#include "core/mutex.hpp"
#include "core/text.hpp"

namespace holdfast::cli {
namespace {

/// stderr, and stdout too when that is the terminal.
class Screen {
public:
    Result<> write(int descriptor, std::string_view bytes) {
        const Lock lock(mutex_);
        if (std::exchange(status_shown_, false)) {
            std::ignore = write_all(STDERR_FILENO, erase_line);
        }
        mid_line_ = bytes.empty() ? mid_line_ : !bytes.ends_with('\n');
        return write_all(descriptor, bytes);
    }

    void show_status(std::string_view text) {
        const Lock lock(mutex_);
        // It would overwrite output that has no newline yet.
        if (!mid_line_ && (status_shown_ || !text.empty())) {
            std::ignore = write_all(STDERR_FILENO, fmt::format("{}{}", erase_line, text));
            status_shown_ = !text.empty();
        }
    }

private:
    static constexpr std::string_view erase_line = "\r\x1b[K";

    Mutex mutex_;
    bool status_shown_ HOLDFAST_GUARDED_BY(mutex_) = false;
    bool mid_line_ HOLDFAST_GUARDED_BY(mutex_) = false;
};

constinit Screen screen;
constinit bool tells_through_log = false;
constinit Mutex output_mutex;
std::string output_buffer HOLDFAST_GUARDED_BY(output_mutex);

Result<> write_buffer() HOLDFAST_REQUIRES(output_mutex) {
    static const bool on_screen = ::isatty(STDOUT_FILENO) == 1;
    if (output_buffer.empty()) {
        return {};
    }
    const Result<> written =
        on_screen ? screen.write(STDOUT_FILENO, output_buffer) : write_all(STDOUT_FILENO, output_buffer);
    output_buffer.clear();
    return written ? written : fail(written.error().within("stdout"));
}

void tell_at(LogLevel level, std::string_view message) {
    if (tells_through_log) {
        log(level, message);
    } else {
        print_errors(fmt::format("holdfast: {}\n", message));
    }
}

/// Returns how many of the bytes it took: no more than a pipe with room takes at once.
std::size_t forward_some(std::string_view bytes) {
    if (!tells_through_log) {
        print_errors(bytes.substr(0, PIPE_BUF));
        return std::min<std::size_t>(bytes.size(), PIPE_BUF);
    }
    const std::string_view most = bytes.substr(0, PIPE_BUF / 2);
    const std::string_view line = most.substr(0, most.find('\n'));
    if (!trim(line).empty()) {
        log(LogLevel::warning, line, {{"source", "command"}});
    }
    return std::min(line.size() + 1, most.size());
}

}  // namespace

Result<> print(std::string_view bytes) {
    constexpr std::size_t buffer_bytes = std::size_t{64} << 10;
    const Lock lock(output_mutex);
    return output_buffer.append(bytes).size() < buffer_bytes ? Result<>() : write_buffer();
}

Result<> print_line(std::string_view text) {
    return print(text).and_then([] { return print("\n"); });
}

Result<> flush_output() {
    const Lock lock(output_mutex);
    return write_buffer();
}

void print_errors(std::string_view bytes) {
    // There is nowhere left to report that this failed.
    std::ignore = screen.write(STDERR_FILENO, bytes);
}

void forward_errors(std::string_view bytes, const std::stop_token& stop) {
    while (!bytes.empty()) {
        pollfd room{.fd = STDERR_FILENO, .events = POLLOUT, .revents = 0};
        if (::poll(&room, 1, 100) > 0) {
            bytes.remove_prefix(forward_some(bytes));
        } else if (stop.stop_requested()) {
            return;
        }
    }
}

void tell(std::string_view message) {
    tell_at(LogLevel::warning, message);
}

void tell_news(std::string_view message) {
    if (!tells_through_log) {
        tell(message);
    } else if (log_enabled(LogLevel::warning)) {
        // The usual level, which keeps the library's own `info` out, would hide it.
        ops::json_log_sink()({.level = LogLevel::info, .message = message});
    }
}

void tell_failure(std::string_view message) {
    tell_at(LogLevel::error, message);
}

void tell_through_log(bool through_log) {
    tells_through_log = through_log;
}

std::size_t status_width() {
    winsize size{};
    if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || environment_variable("TERM") == "dumb") {
        return 0;
    }
    return size.ws_col > 0 ? size.ws_col : 80;
}

void show_status(std::string_view text) {
    screen.show_status(text);
}

}  // namespace holdfast::cli
