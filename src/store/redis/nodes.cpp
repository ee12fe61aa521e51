#include "store/redis/nodes.hpp"

#include <algorithm>
#include <set>

#include <boost/crc.hpp>
#include <fmt/core.h>

#include "core/text.hpp"

namespace holdfast::detail::redis {
namespace {

constexpr std::size_t most_idle = 32;

/// A connection that is being made ready.
struct Greeting {
    Connection& connection;
    Duration patience;
    const std::stop_token& stop;

    /// `what` says what a refusal means. The server's words are left out where they could repeat a password.
    Reply ask(const Words& words, std::string_view what, bool secret = false) const {
        connection.send(words.command(), patience, stop);
        Reply reply = connection.receive(patience, stop);
        if (const auto refusal = reply.error()) {
            const bool passing = refusal->starts_with("LOADING") || refusal->starts_with("BUSY") ||
                                 refusal->starts_with("ERR max number");
            std::string_view said = refusal->starts_with("NOAUTH") ? "it wants a password" : *refusal;
            said = secret && !passing && !said.starts_with("WRONGPASS")
                       ? said.substr(0, said.find_first_of("'`"))
                       : said;
            throw BadResult(
                (passing ? Error::transient(printable(said)) : Error::invalid_input(printable(said)))
                    .within(what));
        }
        return reply;
    }

    void log_in(const Login& login) const {
        const std::string password = login.password ? login.password().value() : "";
        if (!password.empty()) {
            ask(login.user.empty() ? Words{"AUTH", password} : Words{"AUTH", login.user, password},
                "cannot log in", true);
        }
    }

    void check_server(const Settings& settings) const {
        const Reply hello = ask({"HELLO", "2"}, "cannot greet it");
        const std::string_view version = hello.field("version").text();
        const std::string_view mode = hello.field("mode").text();
        if (parse_number<int>(version.substr(0, version.find('.'))) < minimum_version) {
            throw BadResult(Error::invalid_input(
                fmt::format("it is version {}; Holdfast needs Redis or Valkey {}.0 or later",
                            printable(version), minimum_version)));
        }
        if (mode == "sentinel" || (mode == "cluster" && settings.kind != Settings::Kind::cluster)) {
            throw BadResult(
                Error::invalid_input(fmt::format("it is in {0} mode; use a redis+{0}:// URL", mode)));
        }
        if (hello.field("role").text() == "replica") {
            throw BadResult(Error::transient("it is a replica"));
        }
    }
};

/// What a sentinel or a cluster's node knows.
struct Layout {
    std::map<Slot, Address> primaries;
    std::vector<Address> others;
};

Layout ask_sentinel(const Greeting& sentinel, const Settings& settings) {
    sentinel.log_in(settings.sentinel_login);
    const Reply primary = sentinel.ask({"SENTINEL", "GET-MASTER-ADDR-BY-NAME", settings.primary_name},
                                       "cannot ask it as a sentinel");
    if (primary.is_nil()) {
        throw BadResult(Error::invalid_input(
            fmt::format("it knows no primary named '{}'", printable(settings.primary_name))));
    }
    return {
        .primaries = {{0,
                       {.host = std::string(primary[0].text()), .port = primary[1].count<std::uint16_t>()}}},
        .others = {}};
}

Layout ask_cluster(const Greeting& node, const Settings& settings) {
    node.log_in(settings.login);
    const Reply ranges = node.ask({"CLUSTER", "SLOTS"}, "cannot ask it as a cluster");
    Layout layout;
    for (std::size_t index = 0; index < ranges.size(); ++index) {
        const Value range = ranges[index];
        for (std::size_t server = 2; server < range.size(); ++server) {
            const std::string_view host = range[server][0].text();
            layout.others.push_back(
                {.host = host.empty() ? node.connection.address().host : std::string(host),
                 .port = range[server][1].count<std::uint16_t>()});
            layout.primaries.emplace(range[0].count<Slot>(), layout.others.back());
        }
    }
    if (!layout.primaries.contains(0)) {
        throw BadResult(Error::transient("the cluster is not ready"));
    }
    return layout;
}

}  // namespace

std::string_view hash_tag(std::string_view key) {
    const auto open = key.find('{');
    const auto close = key.find('}', open);
    return close == std::string_view::npos ? "" : key.substr(open + 1, close - open - 1);
}

Slot cluster_slot(std::string_view key) {
    const std::string_view hashed = hash_tag(key).empty() ? key : hash_tag(key);
    boost::crc_optimal<16, 0x1021> crc;
    crc.process_bytes(hashed.data(), hashed.size());
    return static_cast<Slot>(crc.checksum() % 16384);
}

std::unique_ptr<Connection> Nodes::take(Slot slot, Duration patience, const std::stop_token& stop) {
    {
        const Lock lock(mutex_);
        const auto address = known_address(slot);
        for (auto idle = address ? idle_.find(*address) : idle_.end(); idle != idle_.end();
             idle = idle_.find(*address)) {
            if (auto connection = std::move(idle_.extract(idle).mapped()); !connection->is_stale()) {
                return connection;
            }
        }
    }
    return connect(slot, patience, stop);
}

std::unique_ptr<Connection> Nodes::connect(Slot slot, Duration patience, const std::stop_token& stop) {
    const Address address = locate(slot, patience, stop);
    try {
        auto connection = std::make_unique<Connection>(address, settings_.tls, patience, stop);
        const Greeting greeting{.connection = *connection, .patience = patience, .stop = stop};
        greeting.log_in(settings_.login);
        greeting.check_server(settings_);
        if (settings_.database != 0) {
            greeting.ask({"SELECT", std::to_string(settings_.database)}, "cannot use that database");
        }
        return connection;
    } catch (const BadResult& failure) {
        forget(address);
        throw BadResult(failure.error().within("Redis at " + address.text()));
    }
}

void Nodes::give_back(std::unique_ptr<Connection> connection) {
    const Lock lock(mutex_);
    if (idle_.size() < most_idle) {
        idle_.emplace(connection->address(), nullptr)->second = std::move(connection);
    }
}

void Nodes::forget(const Address& address) {
    const Lock lock(mutex_);
    idle_.erase(address);
    primaries_.clear();
}

std::optional<Address> Nodes::known_address(Slot slot) {
    if (settings_.kind == Settings::Kind::single) {
        return settings_.addresses.front();
    }
    return primaries_.empty() ? std::nullopt : std::optional(std::prev(primaries_.upper_bound(slot))->second);
}

Address Nodes::locate(Slot slot, Duration patience, const std::stop_token& stop) {
    const Lock lock(mutex_);
    // Another thread may forget the answer before this one has read it.
    while (!known_address(slot)) {
        const Unlock unlock(mutex_);
        discover(patience, stop);
    }
    return *known_address(slot);
}

void Nodes::discover(Duration patience, const std::stop_token& stop) {
    const auto candidates = [this] {
        const Lock lock(mutex_);
        // Each search starts with the next, so that one whose view is out of date does not decide for ever.
        std::ranges::rotate(candidates_, candidates_.begin() + 1);
        return candidates_;
    }();
    const bool by_sentinel = settings_.kind == Settings::Kind::sentinel;
    std::optional<Error> failure;
    for (const Address& candidate : candidates) {
        try {
            Connection connection(candidate, settings_.tls, std::min(patience, Duration{1000}), stop);
            const Greeting greeting{
                .connection = connection, .patience = std::min(patience, Duration{1000}), .stop = stop};
            Layout layout =
                by_sentinel ? ask_sentinel(greeting, settings_) : ask_cluster(greeting, settings_);
            const Lock lock(mutex_);
            primaries_ = std::move(layout.primaries);
            if (!layout.others.empty()) {
                std::set<Address> all(layout.others.begin(), layout.others.end());
                all.insert(settings_.addresses.begin(), settings_.addresses.end());
                if (all != std::set(candidates_.begin(), candidates_.end())) {
                    candidates_.assign(all.begin(), all.end());
                }
            }
            return;
        } catch (const BadResult& refused) {
            if (!failure || refused.error().kind != ErrorKind::transient) {
                failure = refused.error().within(
                    fmt::format("{} at {}", by_sentinel ? "the sentinel" : "Redis", candidate.text()));
            }
        }
    }
    throw BadResult(failure.value());
}

std::vector<Slot> Nodes::primaries(Duration patience) {
    if (settings_.kind != Settings::Kind::cluster) {
        return {0};
    }
    std::vector<Slot> slots;
    while (slots.empty()) {
        discover(patience, {});
        const Lock lock(mutex_);
        for (std::set<Address> seen; const auto& [slot, address] : primaries_) {
            if (seen.insert(address).second) {
                slots.push_back(slot);
            }
        }
    }
    return slots;
}

}  // namespace holdfast::detail::redis
