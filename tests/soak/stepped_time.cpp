// Loaded into Redis by LD_PRELOAD: adds the seconds in the file $HOLDFAST_SOAK_CLOCK to the time of day.
// libfaketime deadlocks in Redis' allocator.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/time.h>

#include <cstdlib>
#include <ctime>

namespace {

const volatile long* step = nullptr;

[[gnu::constructor]] void map_step() {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): before main
    if (const char* file = std::getenv("HOLDFAST_SOAK_CLOCK")) {
        step = static_cast<const long*>(
            ::mmap(nullptr, sizeof(long), PROT_READ, MAP_SHARED, ::open(file, O_RDONLY), 0));
    }
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
int gettimeofday(timeval* time, void* /*zone*/) noexcept {
    timespec now{};
    ::clock_gettime(CLOCK_REALTIME, &now);
    *time = {.tv_sec = now.tv_sec + (step != nullptr ? *step : 0), .tv_usec = now.tv_nsec / 1000};
    return 0;
}
