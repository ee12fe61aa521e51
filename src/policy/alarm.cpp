#include "policy/alarm.hpp"

#include <map>
#include <thread>

#include "core/mutex.hpp"

namespace holdfast::policy {
namespace {

struct AlarmQueue {
    Mutex mutex;
    Condition changed;
    Condition rung;
    std::map<std::pair<SteadyTime, const Alarm*>, std::function<void()>> pending HOLDFAST_GUARDED_BY(mutex);
    const Alarm* ringing HOLDFAST_GUARDED_BY(mutex) = nullptr;
    /// When the thread next looks by itself. Most alarms are later, and so need not wake it.
    SteadyTime wakes_at HOLDFAST_GUARDED_BY(mutex);

    void serve(const std::stop_token& stop) {
        const std::stop_callback on_stop(stop, [this] {
            const Lock lock(mutex);
            changed.notify_one();
        });
        const Lock lock(mutex);
        while (!stop.stop_requested()) {
            const SteadyTime now = std::chrono::steady_clock::now();
            wakes_at = pending.empty() ? now + std::chrono::hours{1} : pending.begin()->first.first;
            if (wakes_at > now) {
                changed.wait_until(mutex, wakes_at);
                continue;
            }
            const auto due = pending.extract(pending.begin());
            ringing = due.key().second;
            {
                const Unlock unlock(mutex);
                due.mapped()();
            }
            ringing = nullptr;
            rung.notify_all();
        }
    }
};

AlarmQueue& alarm_queue() {
    // The thread ends at exit, but the queue stays for threads that still hold alarms then.
    static auto* const queue = new AlarmQueue;
    static const std::jthread thread([](const std::stop_token& stop) { queue->serve(stop); });
    return *queue;
}

}  // namespace

Alarm::Alarm(Duration delay, std::function<void()> action)
    : key_(std::chrono::steady_clock::now() + delay, this) {
    AlarmQueue& queue = alarm_queue();
    const Lock lock(queue.mutex);
    queue.pending.emplace(key_, std::move(action));
    if (key_.first < queue.wakes_at) {
        queue.changed.notify_one();
    }
}

Alarm::~Alarm() {
    AlarmQueue& queue = alarm_queue();
    const Lock lock(queue.mutex);
    queue.pending.erase(key_);
    while (queue.ringing == this) {
        queue.rung.wait(queue.mutex);
    }
}

}  // namespace holdfast::policy
