#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <holdfast/core/clock.hpp>

#include "support/temp_folder.hpp"

namespace holdfast::testing {

struct ProcessOptions {
    std::string input{};
    /// Where it runs; by default, where the test does.
    std::string folder{};
    /// Added to the test's own environment.
    std::map<std::string, std::string> environment{};
};

struct ProcessEnd {
    /// The exit status, or 128 plus the signal.
    int status = 0;
    std::string out{};
    std::string err{};
};

/// A child process whose output is kept. It is killed when this object, or the thread that made it, ends.
class Process {
public:
    explicit Process(std::vector<std::string> command, const ProcessOptions& options = {});
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    [[nodiscard]] pid_t pid() const { return pid_; }
    void signal(int number) const;
    [[nodiscard]] bool running();
    /// Throws if the process is still running after `limit`.
    ProcessEnd wait(Duration limit = std::chrono::seconds{120});
    /// `kill -9`, and waits.
    ProcessEnd kill();

    /// What it has written so far.
    [[nodiscard]] std::string out() const { return files_.read("out"); }
    [[nodiscard]] std::string err() const { return files_.read("err"); }

private:
    TempFolder files_;
    pid_t pid_ = 0;
    std::optional<int> status_;
};

/// Runs a command to its end.
ProcessEnd run_process(std::vector<std::string> command, const ProcessOptions& options = {});

/// A number from /proc/PID/status, such as "Threads" or "VmHWM" (in KiB).
[[nodiscard]] long process_status(pid_t pid, std::string_view field);

/// The processor time that all threads of a process have used.
[[nodiscard]] std::chrono::nanoseconds process_cpu_time(pid_t pid);

}  // namespace holdfast::testing
