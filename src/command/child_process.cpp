#include "command/child_process.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <csignal>
#include <cstring>
#include <filesystem>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::command {
namespace {

using Pipe = std::array<FileDescriptor, 2>;

const rlimit& original_file_limit() {
    static const rlimit limit = [] {
        rlimit found{};
        ::getrlimit(RLIMIT_NOFILE, &found);
        return found;
    }();
    return limit;
}

Error start_error(const std::string& program, int cause) {
    Error error = system_error(fmt::format("cannot run '{}'", printable(program)), cause);
    if (cause == EAGAIN || cause == ENOMEM || cause == EMFILE || cause == ENFILE) {
        error.kind = ErrorKind::refused;
    }
    return error;
}

Result<Pipe> make_pipe(const std::string& program) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
        return fail(start_error(program, errno));
    }
    return Pipe{FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

/// All that the child needs between vfork and exec, where it may not allocate.
struct Birth {
    const char* program;
    char* const* arguments;
    char* const* environment;
    std::array<int, 3> standard;
    std::array<int, 2> lifeline;
    int inherited;
    int report;
    rlimit file_limit;
};

[[noreturn]] void become(const Birth& birth) {
    // With no terminal, a program that asks for one fails at once. In a background group it would stop for
    // ever.
    bool ready = ::setsid() >= 0;
    // Armed before the exec closes this copy of the pipe, so there is no moment when the parent could die
    // unnoticed.
    for (const int end : birth.lifeline) {
        ready = ready && ::fcntl(end, F_SETOWN, -::getpid()) == 0 && ::fcntl(end, F_SETSIG, SIGKILL) == 0 &&
                ::fcntl(end, F_SETFL, O_ASYNC) == 0;
    }
    for (int target = 0; const int source : birth.standard) {
        ready = ready && ::dup2(source, target++) >= 0;
    }
    if (ready && (birth.inherited < 0 || ::fcntl(birth.inherited, F_SETFD, 0) == 0)) {
        ::setrlimit(RLIMIT_NOFILE, &birth.file_limit);
        ::execvpe(birth.program, birth.arguments, birth.environment);
    }
    const int cause = errno;
    std::ignore = ::write(birth.report, &cause, sizeof cause);
    ::_exit(127);
}

[[gnu::noinline]] pid_t spawn(const Birth& birth) {
    // posix_spawn cannot arm the lifeline, and fork would copy the page tables of a worker for every job.
    const pid_t pid = ::vfork();  // NOLINT(*.vfork,bugprone-unsafe-functions)
    if (pid == 0) {
        become(birth);  // NOLINT(clang-analyzer-unix.Vfork): it makes only system calls, and never returns
    }
    return pid;
}

}  // namespace

Result<std::string> find_program(const std::string& name) {
    namespace fs = std::filesystem;
    const bool is_path = name.find('/') != std::string::npos;
    const std::string folders = is_path ? "" : environment_variable("PATH").value_or("/usr/bin:/bin");
    std::string_view fault = is_path ? "no such file" : "no such program on the PATH";
    for (const std::string_view folder : split(folders, ':')) {
        const fs::path candidate = is_path ? fs::path(name) : fs::path(folder.empty() ? "." : folder) / name;
        std::error_code ignored;
        const fs::file_status status = fs::status(candidate, ignored);
        if (fs::is_regular_file(status) && ::access(candidate.c_str(), X_OK) == 0) {
            return candidate.string();
        }
        fault = fs::exists(status) ? "it is not an executable file" : fault;
    }
    const bool meant_for_shell = name.find(' ') != std::string::npos;
    return fail(Error::invalid_input(
        fmt::format("cannot run '{}': {}{}", printable(name), fault,
                    meant_for_shell ? " (no shell is used; for one, write sh -c '…')" : "")));
}

Result<> raise_file_limit() {
    const rlimit limit{.rlim_cur = original_file_limit().rlim_max,
                       .rlim_max = original_file_limit().rlim_max};
    return ::setrlimit(RLIMIT_NOFILE, &limit) == 0
               ? Result<>()
               : fail(system_error("cannot raise the limit on open files", errno));
}

Result<> make_room_for_children(std::size_t count) {
    constexpr rlim_t each = 16;
    constexpr rlim_t besides = 64;
    const rlim_t most = original_file_limit().rlim_max;
    if (const rlim_t needed = (count * each) + besides; needed > most) {
        return fail(Error::invalid_input(
            fmt::format("{} commands at once need {} open files, and the limit is {}", count, needed, most)));
    }
    return raise_file_limit();
}

Result<> ChildProcess::start(Launch launch) {
    static const FileDescriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
    Pipe in = launch.pipe_input ? HOLDFAST_TRY(make_pipe(launch.program)) : Pipe{};
    Pipe out = HOLDFAST_TRY(make_pipe(launch.program));
    Pipe err = HOLDFAST_TRY(make_pipe(launch.program));
    Pipe report = HOLDFAST_TRY(make_pipe(launch.program));
    lifeline_ = HOLDFAST_TRY(make_pipe(launch.program));
    std::vector<char*> arguments;
    arguments.reserve(launch.arguments.size() + 1);
    for (std::string& argument : launch.arguments) {
        arguments.push_back(argument.data());
    }
    arguments.push_back(nullptr);

    const pid_t pid =
        spawn({.program = launch.program.c_str(),
               .arguments = arguments.data(),
               .environment = launch.environment,
               .standard = {launch.pipe_input ? in[0].get() : nothing.get(), out[1].get(), err[1].get()},
               .lifeline = {lifeline_[0].get(), lifeline_[1].get()},
               .inherited = launch.inherited,
               .report = report[1].get(),
               .file_limit = original_file_limit()});
    if (pid < 0) {
        return fail(start_error(launch.program, errno));
    }
    pid_ = pid;
    report[1] = {};
    if (std::array<char, sizeof(int)> cause{}; read_some(report[0].get(), cause) == cause.size()) {
        return fail(start_error(launch.program, std::bit_cast<int>(cause)));
    }
    exit = FileDescriptor(static_cast<int>(::syscall(SYS_pidfd_open, pid_, 0)));
    if (!exit) {
        return fail(system_error("cannot watch the command", errno));
    }
    input = std::move(in[1]);
    output = std::move(out[0]);
    errors = std::move(err[0]);
    if (input) {
        ::fcntl(input.get(), F_SETFL, O_NONBLOCK);
    }
    return {};
}

ChildProcess::~ChildProcess() {
    if (pid_ != 0) {
        signal_group(SIGKILL);
        std::ignore = finish();
    }
}

void ChildProcess::signal_group(int number) const {
    // The program is not reaped before `finish`, so its number cannot have gone to another.
    ::kill(-pid_, number);
}

int ChildProcess::finish() {
    int status = 0;
    while (::waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
    }
    pid_ = 0;
    for (const FileDescriptor& end : lifeline_) {
        ::fcntl(end.get(), F_SETFL, 0);
    }
    return status;
}

std::string describe_status(int wait_status) {
    if (WIFEXITED(wait_status)) {
        return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
    }
    const char* name = ::sigabbrev_np(WTERMSIG(wait_status));
    return name ? fmt::format("was killed by SIG{}", name)
                : fmt::format("was killed by signal {}", WTERMSIG(wait_status));
}

}  // namespace holdfast::command
