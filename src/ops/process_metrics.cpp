#include "ops/process_metrics.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <fstream>

namespace holdfast::ops {
namespace {

double count_entries(const char* folder) {
    std::error_code ignored;
    return static_cast<double>(std::distance(std::filesystem::directory_iterator(folder, ignored), {}));
}

double resident_bytes() {
    double size = 0;
    double resident = 0;
    std::ifstream("/proc/self/statm") >> size >> resident;
    return resident * static_cast<double>(::sysconf(_SC_PAGESIZE));
}

double most_descriptors() {
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    return static_cast<double>(limit.rlim_cur);
}

}  // namespace

std::vector<Metrics::Watch> watch_process() {
    Metrics& metrics = Metrics::global();
    return {metrics.gauge("process_cpu_seconds_total", "User and system processor time.", {},
                          [] { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }),
            metrics.gauge("process_resident_memory_bytes", "Resident memory.", {}, resident_bytes),
            metrics.gauge("process_threads", "Threads.", {}, [] { return count_entries("/proc/self/task"); }),
            metrics.gauge("process_open_fds", "Open file descriptors.", {},
                          [] { return count_entries("/proc/self/fd"); }),
            metrics.gauge("process_max_fds", "The limit on them.", {}, most_descriptors),
            metrics.gauge("process_start_time_seconds", "When the process began to be watched, in Unix time.",
                          {}, [start = std::time(nullptr)] { return static_cast<double>(start); })};
}

}  // namespace holdfast::ops
