#include "transfer/context.hpp"

#include <fmt/core.h>

#include <holdfast/core/health.hpp>
#include <holdfast/jobs/limits.hpp>

#include "core/range.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "transfer/digest.hpp"

namespace holdfast::transfer {
namespace {

constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20;
/// The most bytes that wait for the bandwidth limit at a time.
constexpr std::size_t pace_step = std::size_t{32} << 10;

Result<> validate_size_option(std::string_view name, std::uint64_t bytes, std::uint64_t least) {
    constexpr std::uint64_t most = mebibyte << 20;
    if (bytes < least || bytes > most) {
        return fail(Error::invalid_input(
            fmt::format("{} must be from {} to {}", name, format_size(least), format_size(most))));
    }
    return {};
}

Result<> validate_selection(const Selection& selection) {
    for (const auto* patterns : {&selection.include, &selection.exclude}) {
        for (const std::string& pattern : *patterns) {
            HOLDFAST_TRY(validate_range("a pattern's length", pattern.size(), 1, 4096));
        }
    }
    if (selection.files_from && selection.files_from->find('\0') != std::string::npos) {
        return fail(
            Error::invalid_input("the list of keys holds a NUL; it must be UTF-8, with a key a line"));
    }
    std::string_view list = selection.files_from ? std::string_view(*selection.files_from) : "";
    while (list.size() > limits::text_bytes) {
        const std::size_t end = list.find_last_of("\r\n", limits::text_bytes);
        if (end == std::string_view::npos) {
            return fail(Error::invalid_input("the list of keys has a line that is over the limit of 64KiB"));
        }
        list.remove_prefix(end + 1);
    }
    return {};
}

Result<> validate_route(const Route& route, const Options& options) {
    const auto refuse = [](std::string_view why) { return fail(Error::invalid_input(std::string(why))); };
    if (!route.source.store || !route.destination.store) {
        return refuse("the route needs a store on each side");
    }
    const bool tree = route.source.key.empty();
    if (tree && !route.destination.key.empty()) {
        return refuse("the source is a folder, so the destination must be one");
    }
    if (!tree && options.selection.files_from) {
        return refuse("a list of keys needs a source that is a folder");
    }
    const std::string from = route.source.store->identity() + route.source.key;
    const std::string to = route.destination.store->identity() +
                           (route.destination.key.empty() ? route.source.key : route.destination.key);
    if (from == to || (tree && to.starts_with(from))) {
        return refuse(from == to ? "the source and the destination are the same"
                                 : "the destination is inside the source");
    }
    if (options.server_side &&
        !(route.source.store->capabilities().presigns && route.destination.store->capabilities().fetches)) {
        return refuse("a server-side copy needs a source in a cloud, and a destination in Azure");
    }
    return {};
}

}  // namespace

Result<> Options::validate() const {
    HOLDFAST_TRY(validate_range("the concurrency", concurrency.value_or(1), 1, 1000));
    HOLDFAST_TRY(validate_size_option("the chunk size", chunk_bytes, 4096));
    HOLDFAST_TRY(validate_size_option("the memory", memory_bytes, mebibyte / 16));
    HOLDFAST_TRY(bytes_per_second == 0 ? Result<>()
                                       : validate_size_option("the bandwidth limit", bytes_per_second, 1024));
    HOLDFAST_TRY(validate_range("the number of attempts", attempts, 1, 1000));
    HOLDFAST_TRY(validate_timeout("the backoff", backoff));
    HOLDFAST_TRY(validate_timeout("the patience", patience));
    return validate_selection(selection);
}

Side::Side(std::string its_role, const objects::Location& location, const Options& options)
    : role(std::move(its_role)),
      store(*location.store),
      identity(store.identity()),
      can(store.capabilities()),
      requests("copy-" + role, *options.concurrency, *options.metrics),
      chunks("copy-" + role + "-chunks", *options.concurrency, *options.metrics),
      failures(options.metrics->counter("holdfast_transfer_failed_calls_total",
                                        "Calls to an object store that failed.", {{"side", role}})) {}

Result<std::unique_ptr<Context>> Context::create(Route route, Options options) {
    HOLDFAST_TRY(options.validate());
    HOLDFAST_TRY(validate_route(route, options));
    // More files share each sync. With a cloud, so many connections could use up the usual 1,024 descriptors.
    const bool among_disks =
        route.source.store->capabilities().on_disk && route.destination.store->capabilities().on_disk;
    options.concurrency = options.concurrency.value_or(among_disks ? 128 : 64);
    std::optional<policy::RateLimiter> bandwidth;
    if (const auto rate = static_cast<double>(options.bytes_per_second); rate > 0) {
        // A connection that gets too small a share falls silent for long enough to be dropped.
        options.concurrency = static_cast<std::uint32_t>(
            std::clamp<std::uint64_t>(options.bytes_per_second / (2 * pace_step), 1, *options.concurrency));
        bandwidth = HOLDFAST_TRY(policy::RateLimiter::create("copy-bandwidth",
                                                             {.limit = std::min(rate, 1e12),
                                                              .burst = std::max<double>(rate / 20, pace_step),
                                                              .max_wait = std::chrono::minutes{1}},
                                                             {.metrics = options.metrics}));
    }
    return std::unique_ptr<Context>(new Context(std::move(route), std::move(options), std::move(bandwidth)));
}

Context::Context(Route its_route, Options its_options, std::optional<policy::RateLimiter> bandwidth)
    : route(std::move(its_route)),
      options(std::move(its_options)),
      source("source", route.source, options),
      destination("destination", route.destination, options),
      buffers(options.memory_bytes, concurrency()),
      bytes_metric(
          options.metrics->counter("holdfast_transfer_sent_bytes_total", "Bytes sent to a destination.")),
      bandwidth_(std::move(bandwidth)) {
    Metrics& metrics = *options.metrics;
    for (std::size_t outcome = 0; outcome < outcome_metrics_.size(); ++outcome) {
        outcome_metrics_.at(outcome) =
            &metrics.counter("holdfast_transfer_objects_total", "Objects that were dealt with.",
                             {{"outcome", std::string(to_string(static_cast<Outcome>(outcome)))}});
    }
    gauges_ = {metrics.gauge("holdfast_transfer_buffer_bytes", "Memory that holds bytes in flight.", {},
                             [this] { return static_cast<double>(buffers.lent_bytes()); }),
               metrics.gauge("holdfast_transfer_paused", "Transfers that wait for an object store.", {},
                             [this] { return health.is_held_up() ? 1 : 0; })};
    readiness_ = watch_health([this] {
        using Report = holdfast::Health;
        return health.is_held_up() ? Report{Report::State::not_ready, "a copy is waiting for an object store"}
                                   : Report{};
    });
}

const std::string& Context::key_at(const Side& side, const std::string& key) const {
    return &side == &source || route.destination.key.empty() ? key : route.destination.key;
}

std::string Context::stamp_of(const objects::Object& object) const {
    return fingerprint({source.identity + object.key, object.version, std::to_string(object.size)});
}

Judgement Context::judge(const objects::Object& original, const objects::Object& copy) const {
    return transfer::judge(original, copy,
                           {.rule = options.skip,
                            .stamp = stamp_of(original),
                            .source_on_disk = source.can.on_disk,
                            .destination_on_disk = destination.can.on_disk});
}

objects::Write Context::write_for(const objects::Object& object, std::optional<std::string> replaces) const {
    objects::Write write{.key = key_at(destination, object.key),
                         .size = object.size,
                         .stamp = stamp_of(object),
                         .replaces = std::move(replaces),
                         .attributes = object.attributes,
                         .storage_class = options.storage_class};
    if (!write.attributes.mtime) {
        write.attributes.mtime = destination.can.on_disk ? stamped_time(object, write.stamp) : object.written;
    }
    return write;
}

bool Context::is_large(std::uint64_t size) const {
    return size > (options.server_side ? 0 : std::min(chunk_bytes_for(0), options.memory_bytes));
}

std::uint64_t Context::chunk_bytes_for(std::uint64_t size) const {
    const objects::Capabilities& can = destination.can;
    std::uint64_t bytes = std::max(std::min(options.chunk_bytes, options.memory_bytes), can.min_chunk_bytes);
    if ((size + bytes - 1) / bytes > can.max_chunks) {
        bytes = ((size / can.max_chunks / mebibyte) + 1) * mebibyte;
    }
    return std::min(bytes, can.max_chunk_bytes);
}

Backoff Context::backoff() const {
    return {.kind = Backoff::Kind::exponential,
            .delay = options.backoff,
            .jitter = 0.25,
            .cap = std::chrono::seconds{15}};
}

Result<> Context::pace(std::size_t bytes, const std::stop_token& stop) const {
    for (std::size_t paced = 0; bandwidth_ && paced < bytes; paced += pace_step) {
        HOLDFAST_TRY(bandwidth_->acquire({.tokens = std::min(bytes - paced, pace_step)}, stop));
    }
    return {};
}

void Context::report(const ObjectReport& object) {
    outcome_metrics_.at(static_cast<std::size_t>(object.outcome))->add();
    if (options.on_object) {
        const Lock lock(reporting_);
        if (const Result<> taken = options.on_object(object); !taken) {
            halt(taken.error());
        }
    }
}

void Context::halt(Error reason) {
    {
        const Lock lock(mutex_);
        halt_reason_ = halt_reason_.value_or(std::move(reason));
    }
    halt_.request_stop();
}

std::optional<Error> Context::halt_reason() const {
    const Lock lock(mutex_);
    return halt_reason_;
}

}  // namespace holdfast::transfer
