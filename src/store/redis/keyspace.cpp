#include "store/redis/keyspace.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace holdfast::detail::redis {

std::string Keyspace::queue_keys(std::string_view queue) const {
    std::string keys = fmt::format("{}:{}:", prefix_, queue);
    if (link.is_cluster() && hash_tag(keys).empty()) {
        throw BadResult(Error::invalid_input(fmt::format(
            "in a cluster a queue's keys need a hash tag: name it '{{{}}}', or use the prefix '{{{}}}'",
            printable(queue), printable(prefix_))));
    }
    return keys;
}

std::string Keyspace::own_key(std::string_view name) const {
    return fmt::format("{}::holdfast:{}", prefix_, name);
}

JobRef Keyspace::job_at(std::string_view key) const {
    // A flow that BullMQ has made may reach into another prefix.
    const auto after_prefix = key.starts_with(prefix_ + ':') ? prefix_.size() : key.find(':');
    const std::string_view rest = key.substr(after_prefix + 1);
    return {.queue = std::string(rest.substr(0, rest.find(':'))),
            .id = std::string(rest.substr(rest.find(':') + 1))};
}

void Keyspace::require_tenants() const {
    if (!has_tenants()) {
        throw BadResult(Error::invalid_input(fmt::format(
            "in a cluster tenants need a hash tag in the prefix, as their limits span queues: use '{{{}}}'",
            printable(prefix_))));
    }
}

void Keyspace::check_placement(const std::string& home, const std::string& queue,
                               const JobOptions& options) const {
    if (!link.is_cluster()) {
        return;
    }
    if (!options.tenant.empty()) {
        require_tenants();
    }
    const std::string home_keys = queue_keys(home);
    const Slot slot = cluster_slot(home_keys);
    if (cluster_slot(queue_keys(queue)) != slot) {
        throw BadResult(Error::invalid_input(
            fmt::format("queues '{}' and '{}' are in different slots of the cluster, so they cannot change "
                        "together. Give both the same hash "
                        "tag, such as {{{}}}, or put one in the prefix",
                        printable(home), printable(queue), printable(hash_tag(home_keys)))));
    }
    if (options.partition && cluster_slot(cursors_key(options.partition->space)) != slot) {
        throw BadResult(
            Error::invalid_input(fmt::format("the cursor is in another slot of the cluster than its job. Put "
                                             "{{{}}} in its namespace, or a hash tag in the prefix",
                                             printable(hash_tag(home_keys)))));
    }
}

void Keyspace::scan_pairs(std::string_view scan, const std::string& key,
                          const std::function<void(std::string_view, const Value&)>& visit) {
    std::string cursor = "0";
    do {
        const Reply page = run_on_key({scan, key, cursor, "COUNT", "1000"});
        cursor = page[0].text();
        for (std::size_t index = 0; index < page[1].size(); index += 2) {
            visit(page[1][index].text(), page[1][index + 1]);
        }
    } while (cursor != "0");
}

std::optional<WallTime> Keyspace::test_time() const {
    return &clock_ == &Clock::system() ? std::nullopt : std::optional(clock_.wall());
}

void Keyspace::set_test_time(ScriptCall& call) const {
    if (const auto time = test_time()) {
        call.request["now"] = time->time_since_epoch().count();
    }
}

}  // namespace holdfast::detail::redis
