#include "support/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <stdexcept>

#include <fmt/core.h>

#include "core/file.hpp"

namespace holdfast::testing {

Process::Process(std::vector<std::string> command, const ProcessOptions& options) {
    files_.write("in", options.input);
    std::vector<std::string> words{"/usr/bin/env", "--default-signal"};
    if (!options.folder.empty()) {
        words.push_back("--chdir=" + options.folder);
    }
    for (const auto& [name, value] : options.environment) {
        words.push_back(fmt::format("{}={}", name, value));
    }
    words.insert(words.end(), std::make_move_iterator(command.begin()),
                 std::make_move_iterator(command.end()));
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) {
        arguments.push_back(word.data());
    }
    arguments.push_back(nullptr);

    const auto open_file = [&](const char* name) {
        return FileDescriptor(::open((files_ / name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    };
    const FileDescriptor in = open_file("in");
    const FileDescriptor out = open_file("out");
    const FileDescriptor err = open_file("err");
    pid_ = in && out && err ? ::fork() : -1;
    if (pid_ < 0) {
        throw std::runtime_error("cannot start a process");
    }
    if (pid_ == 0) {
        ::prctl(PR_SET_PDEATHSIG, SIGKILL);
        ::dup2(in.get(), STDIN_FILENO);
        ::dup2(out.get(), STDOUT_FILENO);
        ::dup2(err.get(), STDERR_FILENO);
        // A mock broker's sockets would otherwise stay open here after it has closed them.
        ::close_range(STDERR_FILENO + 1, ~0U, 0);
        ::execv("/usr/bin/env", arguments.data());
        ::_exit(127);
    }
}

Process::~Process() {
    if (running()) {
        signal(SIGKILL);
        ::waitpid(pid_, nullptr, 0);
    }
}

void Process::signal(int number) const {
    if (!status_) {
        ::kill(pid_, number);
    }
}

bool Process::running() {
    int status = 0;
    if (!status_ && ::waitpid(pid_, &status, WNOHANG) == pid_) {
        status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return !status_;
}

ProcessEnd Process::wait(Duration limit) {
    if (running()) {
        const FileDescriptor handle(static_cast<int>(::syscall(SYS_pidfd_open, pid_, 0)));
        pollfd ended{.fd = handle.get(), .events = POLLIN, .revents = 0};
        ::poll(&ended, 1, static_cast<int>(limit.count()));
    }
    if (running()) {
        throw std::runtime_error("a process did not end in time; its stderr: " + err());
    }
    return {.status = *status_, .out = out(), .err = err()};
}

ProcessEnd Process::kill() {
    signal(SIGKILL);
    return wait();
}

ProcessEnd run_process(std::vector<std::string> command, const ProcessOptions& options) {
    return Process(std::move(command), options).wait();
}

long process_status(pid_t pid, std::string_view field) {
    const std::string status = read_file(fmt::format("/proc/{}/status", pid));
    return std::stol(status.substr(status.find(fmt::format("\n{}:", field)) + field.size() + 2));
}

std::chrono::nanoseconds process_cpu_time(pid_t pid) {
    clockid_t clock{};
    timespec used{};
    if (::clock_getcpuclockid(pid, &clock) != 0 || ::clock_gettime(clock, &used) != 0) {
        throw std::runtime_error("cannot read a process's clock");
    }
    return std::chrono::seconds{used.tv_sec} + std::chrono::nanoseconds{used.tv_nsec};
}

}  // namespace holdfast::testing
