#pragma once

#include <atomic>
#include <map>
#include <string_view>

#include <holdfast/core/metrics.hpp>

namespace holdfast::ops {

/// Gauges whose values are read ahead of a scrape, and whose series come and go. One thread at a time may
/// call it.
class Gauges {
public:
    /// `name` must outlive this.
    void set(std::string_view name, std::string_view help, const Labels& labels, double value) {
        Entry& entry = entries_[{name, labels}];
        entry.value = value;
        entry.fresh = true;
        if (!entry.watch) {
            entry.watch =
                Metrics::global().gauge(name, help, labels, [&entry] { return entry.value.load(); });
        }
    }

    /// Drops those that have not been set since the last call.
    void drop_stale() {
        for (auto entry = entries_.begin(); entry != entries_.end();) {
            entry = std::exchange(entry->second.fresh, false) ? std::next(entry) : entries_.erase(entry);
        }
    }

private:
    struct Entry {
        std::atomic<double> value = 0;
        bool fresh = false;
        Metrics::Watch watch;
    };

    std::map<std::pair<std::string_view, Labels>, Entry> entries_;
};

}  // namespace holdfast::ops
