#include "objects/credentials/helper_program.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <vector>

#include <fmt/core.h>

#include "core/file.hpp"
#include "core/try.hpp"

namespace holdfast::objects::credentials {
namespace {

Result<pid_t> spawn_shell(std::string command, const Settings& environment, int output) {
    std::vector<std::string> variables;
    variables.reserve(environment.values.size());
    std::vector<char*> pointers;
    pointers.reserve(environment.values.size() + 1);
    for (const auto& [name, value] : environment.values) {
        pointers.push_back(variables.emplace_back(fmt::format("{}={}", name, value)).data());
    }
    pointers.push_back(nullptr);
    std::string shell = "/bin/sh";
    std::string option = "-c";
    const std::array<char*, 4> arguments{shell.data(), option.data(), command.data(), nullptr};

    posix_spawn_file_actions_t actions{};
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    // Our own input may be the list of files to copy.
    ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    pid_t pid = 0;
    const int cause =
        ::posix_spawn(&pid, shell.c_str(), &actions, nullptr, arguments.data(), pointers.data());
    ::posix_spawn_file_actions_destroy(&actions);
    return cause == 0 ? Result<pid_t>(pid) : fail(system_error("cannot run it", cause));
}

/// Reads until the program has exited: an agent that it started may hold the pipe open for hours.
Result<std::string> output_until_exit(pid_t pid, int output, const Deadline& deadline) {
    const FileDescriptor exit(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
    if (!exit) {
        return fail(system_error("cannot watch it", errno));
    }
    std::array<pollfd, 2> watched{{{output, POLLIN, 0}, {exit.get(), POLLIN, 0}}};
    std::array<char, 16 << 10> buffer{};
    std::string text;
    while (text.size() <= std::size_t{1} << 20) {
        if (deadline.expired()) {
            return fail(Error::permanent("it did not finish in time"));
        }
        const bool had_exited = watched[1].revents != 0;
        if (::poll(watched.data(), watched.size(), static_cast<int>(deadline.left().count())) <= 0) {
            continue;
        }
        if (watched[0].revents != 0) {
            const std::size_t count = HOLDFAST_TRY(read_some(output, buffer));
            text.append(buffer.data(), count);
            watched[0].fd = count == 0 ? -1 : output;
        } else if (had_exited) {
            return text;
        }
    }
    return fail(Error::permanent("it printed more than 1MiB"));
}

}  // namespace

Result<std::string> run_helper(std::string command, const Settings& environment, Duration limit) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
        return fail(system_error("cannot run it", errno));
    }
    const FileDescriptor output(ends[0]);
    const pid_t pid =
        HOLDFAST_TRY(spawn_shell(std::move(command), environment, FileDescriptor(ends[1]).get()));
    auto text = output_until_exit(pid, output.get(), Deadline::after(limit));
    if (!text) {
        ::kill(pid, SIGKILL);
    }
    int status = 0;
    while (::waitpid(pid, &status, 0) < 0 && errno == EINTR) {
    }
    if (text && status != 0) {
        return fail(Error::permanent(WIFEXITED(status)
                                         ? fmt::format("it exited with status {}", WEXITSTATUS(status))
                                         : fmt::format("it was killed by signal {}", WTERMSIG(status))));
    }
    return text;
}

}  // namespace holdfast::objects::credentials
