#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <vector>

#include "core/file.hpp"

namespace holdfast::command {

/// The path of the program that `name` runs, found as a shell would find it.
[[nodiscard]] Result<std::string> find_program(const std::string& name);

/// Lets this process open as many files as the system allows. Its children get the limit that it had.
[[nodiscard]] Result<> raise_file_limit();
/// As that, and fails unless it is enough for so many children at once.
[[nodiscard]] Result<> make_room_for_children(std::size_t count);

struct Launch {
    std::string program{};
    std::vector<std::string> arguments{};
    /// "NAME=value". It must end in a null pointer.
    char* const* environment = nullptr;
    /// Otherwise its input is /dev/null.
    bool pipe_input = false;
    /// A descriptor that it keeps open, or -1.
    int inherited = -1;
};

/// A program in a session, and so a process group, of its own. Unless `finish` is called, the whole group is
/// killed when this object is destroyed or this process dies, by `kill -9` too.
class ChildProcess {
public:
    ChildProcess() = default;
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess();

    /// Fails as `refused` if the machine has no room for another process just now.
    [[nodiscard]] Result<> start(Launch launch);
    /// Safe from any thread, until `finish`.
    void signal_group(int number) const;
    /// Waits for the program, and lets what is left of its group live on. Returns its wait status.
    [[nodiscard]] int finish();

    /// Ends of the program's pipes. `input` does not block.
    FileDescriptor input, output, errors;
    /// Readable once the program has exited.
    FileDescriptor exit;

private:
    pid_t pid_ = 0;
    /// A pipe that only this process has open. When an end closes, the kernel sends SIGKILL to the group.
    std::array<FileDescriptor, 2> lifeline_;
};

/// "exited with status 3", or "was killed by SIGSEGV".
[[nodiscard]] std::string describe_status(int wait_status);

}  // namespace holdfast::command
