#include <limits>
#include <list>
#include <vector>

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <holdfast/core/metrics.hpp>

#include "core/mutex.hpp"
#include "core/text.hpp"

namespace holdfast {
namespace {

using prometheus::MetricType;

struct Series {
    std::unique_ptr<Counter> counter;
    std::unique_ptr<Histogram> histogram;
    std::list<std::function<double()>> sources;

    [[nodiscard]] prometheus::ClientMetric read(std::string_view name) const {
        prometheus::ClientMetric metric;
        metric.counter.value = counter ? static_cast<double>(counter->value()) : 0;
        for (const auto& source : sources) {
            (name.ends_with("_total") ? metric.counter.value : metric.gauge.value) += source();
        }
        for (std::size_t bucket = 0; histogram && bucket <= Histogram::bounds.size(); ++bucket) {
            metric.histogram.sample_count += histogram->count_in(bucket);
            metric.histogram.bucket.push_back(
                {.cumulative_count = metric.histogram.sample_count,
                 .upper_bound = bucket < Histogram::bounds.size()
                                    ? static_cast<double>(Histogram::bounds.at(bucket)) / 1000
                                    : std::numeric_limits<double>::infinity()});
        }
        metric.histogram.sample_sum = histogram ? histogram->total_seconds() : 0;
        return metric;
    }
};

struct Family {
    std::string help;
    MetricType type;
    std::map<Labels, Series> series{};
};

template <class T>
T& made_once(std::unique_ptr<T>& metric) {
    if (!metric) {
        metric = std::make_unique<T>();
    }
    return *metric;
}

}  // namespace

std::uint64_t Counter::value() const {
    std::uint64_t sum = 0;
    for (const auto& cell : cells_) {
        sum += cell.value.load(std::memory_order_relaxed);
    }
    return sum;
}

std::uint64_t Histogram::count_in(std::size_t bucket) const {
    std::uint64_t sum = 0;
    for (const auto& cell : cells_) {
        sum += cell.value.counts.at(bucket).load(std::memory_order_relaxed);
    }
    return sum;
}

double Histogram::total_seconds() const {
    double sum = 0;
    for (const auto& cell : cells_) {
        sum += static_cast<double>(cell.value.nanoseconds.load(std::memory_order_relaxed));
    }
    return sum / 1e9;
}

struct Metrics::State {
    Mutex mutex;
    std::map<std::string, Family, std::less<>> families HOLDFAST_GUARDED_BY(mutex);

    std::map<Labels, Series>::iterator series(std::string_view name, std::string_view help, MetricType type,
                                              Labels labels) HOLDFAST_REQUIRES(mutex) {
        Family& family =
            families.try_emplace(std::string(name), Family{std::string(help), type}).first->second;
        if (family.series.size() >= max_series && !family.series.contains(labels)) {
            for (auto& label : labels) {
                label.second = "other";
            }
        }
        return family.series.try_emplace(std::move(labels)).first;
    }
};

Metrics::Metrics() : state_(std::make_unique<State>()) {}
Metrics::~Metrics() = default;

Metrics& Metrics::global() {
    // Never destroyed, as threads may still count while the process exits.
    static auto* const metrics = new Metrics;
    return *metrics;
}

Counter& Metrics::counter(std::string_view name, std::string_view help, Labels labels) {
    const Lock lock(state_->mutex);
    return made_once(state_->series(name, help, MetricType::Counter, std::move(labels))->second.counter);
}

Histogram& Metrics::histogram(std::string_view name, std::string_view help, Labels labels) {
    const Lock lock(state_->mutex);
    return made_once(state_->series(name, help, MetricType::Histogram, std::move(labels))->second.histogram);
}

Metrics::Watch Metrics::gauge(std::string_view name, std::string_view help, Labels labels,
                              std::function<double()> read) {
    const Lock lock(state_->mutex);
    const MetricType type = name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge;
    const auto series = state_->series(name, help, type, std::move(labels));
    const auto source = series->second.sources.insert(series->second.sources.end(), std::move(read));
    return {state_.get(), [&all = state_->families.find(name)->second.series, series, source](State* state) {
                const Lock erasing(state->mutex);
                series->second.sources.erase(source);
                if (series->second.sources.empty() && !series->second.counter) {
                    all.erase(series);
                }
            }};
}

double Metrics::value(std::string_view name, const Labels& labels) const {
    const Lock lock(state_->mutex);
    const auto family = state_->families.find(name);
    if (family == state_->families.end() || !family->second.series.contains(labels)) {
        return 0;
    }
    const auto metric = family->second.series.at(labels).read(name);
    return metric.counter.value + metric.gauge.value + static_cast<double>(metric.histogram.sample_count);
}

std::string Metrics::text() const {
    std::vector<prometheus::MetricFamily> collected;
    const Lock lock(state_->mutex);
    for (const auto& [name, family] : state_->families) {
        collected.push_back({.name = name, .help = family.help, .type = family.type, .metric = {}});
        for (const auto& [labels, series] : family.series) {
            auto& metric = collected.back().metric.emplace_back(series.read(name));
            for (const auto& [label, value] : labels) {
                metric.label.push_back({.name = label, .value = to_utf8(value)});
            }
        }
    }
    return prometheus::TextSerializer().Serialize(collected);
}

}  // namespace holdfast
