#include "store/redis/diagnosis.hpp"

#include <fmt/core.h>

#include <holdfast/core/units.hpp>

#include "core/catching.hpp"
#include "core/text.hpp"

namespace holdfast::detail::redis {
namespace {

using Verdict = Finding::Verdict;

/// What one server says of itself. Managed servers refuse CONFIG, and some INFO too.
class Examination {
public:
    Examination(Link& link, Slot node)
        : link_(link), connection_(link.nodes().connect(node, link.patience(), {})) {
        if (const Reply info = ask({"INFO"}); !info.error()) {
            info_ = info.text();
        }
    }

    [[nodiscard]] std::string address() const { return connection_->address().text(); }

    [[nodiscard]] Reply ask(const Words& words) const {
        connection_->send(words.command(), link_.patience(), {});
        return connection_->receive(link_.patience(), {});
    }

    [[nodiscard]] std::optional<std::string> info(std::string_view name) const {
        const auto start = info_.find(fmt::format("\n{}:", name));
        const auto value = start + name.size() + 2;
        return start == std::string::npos
                   ? std::nullopt
                   : std::optional(info_.substr(value, info_.find('\r', value) - value));
    }

    [[nodiscard]] std::optional<std::string> setting(std::string_view name) const {
        const Reply reply = ask({"CONFIG", "GET", name});
        return reply.error() ? std::nullopt : reply.field(name).optional_text();
    }

private:
    Link& link_;
    std::unique_ptr<Connection> connection_;
    std::string info_;
};

Finding unknown(std::string check, std::string remedy) {
    return {std::move(check), Verdict::unknown, "the server will not say", std::move(remedy)};
}

Finding check_version(const Examination& server) {
    // Connecting has already refused one that is too old.
    const Reply hello = server.ask({"HELLO", "2"});
    return {"version", Verdict::ok,
            fmt::format("{} {}", hello.field("server").text(), hello.field("version").text())};
}

Finding check_eviction(const Examination& server) {
    const std::string remedy = "Set maxmemory-policy to noeviction.";
    const auto policy = server.info("maxmemory_policy") ? server.info("maxmemory_policy")
                                                        : server.setting("maxmemory-policy");
    if (!policy) {
        return unknown("eviction", remedy);
    }
    if (policy != "noeviction") {
        return {"eviction", Verdict::fault,
                fmt::format("maxmemory-policy is {}: a full server drops jobs or their locks", *policy),
                remedy};
    }
    return {"eviction", Verdict::ok, "maxmemory-policy is noeviction"};
}

Finding check_persistence(const Examination& server) {
    const std::string remedy = "Set appendonly to yes, and appendfsync to always.";
    const auto fsync = server.setting("appendfsync");
    if (server.info("aof_enabled") == "0" || server.setting("appendonly") == "no") {
        return {"persistence", Verdict::warning,
                "the AOF is off: a crash loses all jobs since the last snapshot", remedy};
    }
    if (server.info("aof_last_write_status") == "err") {
        return {"persistence", Verdict::fault, "the last write to the AOF failed",
                "Check the server's disk."};
    }
    if (!fsync) {
        Finding finding = unknown("persistence", remedy);
        finding.detail = server.info("aof_enabled")
                             ? "the AOF is on, but the server will not say how it syncs"
                             : finding.detail;
        return finding;
    }
    if (fsync != "always") {
        return {"persistence", Verdict::warning,
                fmt::format("appendfsync is {}: a crash can lose the last acknowledged jobs", *fsync),
                remedy};
    }
    return {"persistence", Verdict::ok, "appendfsync is always: acknowledged jobs survive a crash"};
}

Finding check_replicas(const Examination& server, const Settings& settings) {
    const std::string remedy =
        "If it can fail over, add ?replicas=N to the URL, for all N replicas that could take over.";
    const auto connected = parse_number<std::uint32_t>(server.info("connected_slaves").value_or(""));
    if (!connected) {
        return unknown("replicas", remedy);
    }
    const std::string count = fmt::format("{} connected, {} waited for", *connected, settings.replicas);
    if (*connected < settings.replicas) {
        return {"replicas", Verdict::fault, count + ": no job can be added",
                "Bring the replicas back, or lower ?replicas=."};
    }
    if (*connected > settings.replicas) {
        return {"replicas", Verdict::warning, count + ": a failover can lose acknowledged jobs", remedy};
    }
    return {"replicas", Verdict::ok, count};
}

Finding check_clock(const Examination& server) {
    const std::string remedy = "Run NTP on the server and on every machine that runs BullMQ.";
    const WallTime before = Clock::system().wall();
    const Reply time = server.ask({"TIME"});
    const WallTime after = Clock::system().wall();
    if (time.error()) {
        return unknown("clock", remedy);
    }
    const WallTime theirs = time.clock_reading();
    const Duration skew = std::max({before - theirs, theirs - after, Duration{}});
    if (skew > std::chrono::seconds{1}) {
        return {"clock", Verdict::warning,
                fmt::format(
                    "it is {} {} this machine's: Holdfast goes by the server's, but BullMQ by each client's",
                    format_duration(skew), theirs > after ? "ahead of" : "behind"),
                remedy};
    }
    return {"clock", Verdict::ok, "within a second of this machine's"};
}

}  // namespace

std::vector<Finding> diagnose(Keyspace& keyspace) {
    Link& link = keyspace.link;
    std::vector<Finding> findings;
    const auto note_unreachable = [&](const Result<>& outcome) {
        if (!outcome) {
            findings.push_back({"reachable", Verdict::fault, outcome.error().message,
                                "Check the URL, the network, and that the server runs."});
        }
    };
    std::vector<Slot> nodes;
    note_unreachable(catching([&] { nodes = link.nodes().primaries(link.patience()); }));
    for (const Slot node : nodes) {
        note_unreachable(catching([&] {
            const Examination server(link, node);
            findings.insert(findings.end(), {{"reachable", Verdict::ok, server.address()},
                                             check_version(server),
                                             check_eviction(server),
                                             check_persistence(server),
                                             check_replicas(server, link.nodes().settings()),
                                             check_clock(server)});
        }));
    }
    return findings;
}

}  // namespace holdfast::detail::redis
