#pragma once

// The standard mutex and condition variable, with the annotations that let Clang check their use.

#include <condition_variable>
#include <mutex>

#include <holdfast/core/clock.hpp>

#ifdef __clang__
#define HOLDFAST_ANNOTATE(annotation) __attribute__((annotation))
#else
#define HOLDFAST_ANNOTATE(annotation)
#endif

#define HOLDFAST_GUARDED_BY(mutex) HOLDFAST_ANNOTATE(guarded_by(mutex))
#define HOLDFAST_REQUIRES(mutex) HOLDFAST_ANNOTATE(requires_capability(mutex))
#define HOLDFAST_EXCLUDES(mutex) HOLDFAST_ANNOTATE(locks_excluded(mutex))

namespace holdfast {

class HOLDFAST_ANNOTATE(capability("mutex")) Mutex {
public:
    void lock() HOLDFAST_ANNOTATE(acquire_capability()) { mutex_.lock(); }
    void unlock() HOLDFAST_ANNOTATE(release_capability()) { mutex_.unlock(); }

private:
    friend class Condition;
    std::mutex mutex_;
};

/// Holds a mutex for a scope.
class HOLDFAST_ANNOTATE(scoped_lockable) Lock {
public:
    explicit Lock(Mutex& mutex) HOLDFAST_ANNOTATE(acquire_capability(mutex)) : mutex_(mutex) {
        mutex_.lock();
    }
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock() HOLDFAST_ANNOTATE(release_capability()) { mutex_.unlock(); }

private:
    Mutex& mutex_;
};

/// Lets go of a held mutex for a scope.
class HOLDFAST_ANNOTATE(scoped_lockable) Unlock {
public:
    explicit Unlock(Mutex& mutex) HOLDFAST_ANNOTATE(release_capability(mutex)) : mutex_(mutex) {
        mutex_.unlock();
    }
    Unlock(const Unlock&) = delete;
    Unlock& operator=(const Unlock&) = delete;
    ~Unlock() HOLDFAST_ANNOTATE(release_capability()) { mutex_.lock(); }

private:
    Mutex& mutex_;
};

/// Waits may end early, so callers wait in a loop.
class Condition {
public:
    void wait(Mutex& mutex) HOLDFAST_REQUIRES(mutex) {
        std::unique_lock lock(mutex.mutex_, std::adopt_lock);
        condition_.wait(lock);  // NOLINT(bugprone-spuriously-wake-up-functions): the caller loops
        lock.release();
    }

    /// False if the deadline has passed.
    bool wait_until(Mutex& mutex, SteadyTime deadline) HOLDFAST_REQUIRES(mutex) {
        std::unique_lock lock(mutex.mutex_, std::adopt_lock);
        // NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions): the caller loops
        const bool in_time = condition_.wait_until(lock, deadline) == std::cv_status::no_timeout;
        lock.release();
        return in_time;
    }

    void notify_one() { condition_.notify_one(); }
    void notify_all() { condition_.notify_all(); }

private:
    std::condition_variable condition_;
};

}  // namespace holdfast
