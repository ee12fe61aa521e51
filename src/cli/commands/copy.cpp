#include <fmt/core.h>

#include "cli/json_output.hpp"
#include "cli/monitoring.hpp"
#include "cli/progress_bar.hpp"
#include "cli/route_options.hpp"
#include "cli/terminal.hpp"
#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::cli {
namespace {

struct CopyArguments : RouteArguments {
    explicit CopyArguments(const Program& program) : store(program.store) {}

    [[nodiscard]] transfer::SkipRule skip_rule() const {
        using Rule = transfer::SkipRule;
        if (size_only || checksum) {
            return size_only ? Rule::size_only : Rule::checksum;
        }
        return no_clobber ? Rule::no_clobber : Rule::usual;
    }

    const StoreOptions& store;
    Monitoring monitoring;
    Duration progress_period = std::chrono::seconds{10};
    bool dry_run = false, size_only = false, checksum = false, no_clobber = false;
};

/// "10MiB" or "10MiB/s".
Result<std::uint64_t> parse_bandwidth(std::string_view text) {
    return parse_size(text.substr(0, text.size() - (text.ends_with("/s") ? 2 : 0)));
}

JsonLine totals_json(const transfer::Totals& totals, std::uint64_t bytes_sent) {
    JsonLine line;
    line.number("copied", totals.copied).number("skipped", totals.skipped).number("failed", totals.failed);
    return line.number("bytes_sent", bytes_sent).number("bytes_copied", totals.bytes_copied);
}

std::string totals_text(const transfer::Totals& totals) {
    return fmt::format("{} ({}), skipped {}, failed {}", totals.copied, format_size(totals.bytes_copied),
                       totals.skipped, totals.failed);
}

ExitStatus preview_copy(const CopyArguments& arguments, transfer::Route route, transfer::Options options,
                        const ReportFile& report) {
    report.clear();
    options.on_object = [&](const transfer::ObjectReport& object) -> Result<> {
        tell_if_amiss(object);
        if (object.outcome == transfer::Outcome::copied && !arguments.json) {
            HOLDFAST_TRY(
                print_line(fmt::format("{:>9}  {}", format_size(object.size), printable(object.key, 1024))));
        }
        return report.add(object);
    };
    const transfer::Totals totals = HOLDFAST_TRY(transfer::dry_run(std::move(route), std::move(options)));
    HOLDFAST_TRY(print_line(arguments.json ? totals_json(totals, 0).flag("dry_run", true).str()
                                           : "would copy " + totals_text(totals)));
    return totals.failed == 0 ? 0 : 1;
}

Result<transfer::Summary> run_with_progress(transfer::Copy& copy, Duration period, const Shutdown& shutdown) {
    const auto take_tally = [&copy, known = transfer::Totals{}]() mutable {
        if (const auto progress = copy.progress()) {
            known = progress->totals;
        }
        const std::uint64_t finished = known.copied + known.skipped + known.failed;
        return Tally{.done = static_cast<std::int64_t>(known.bytes_done),
                     .left = static_cast<std::int64_t>(known.bytes_found - known.bytes_done),
                     .in_bytes = true,
                     .open_ended = !known.listed,
                     .remark = fmt::format("{}/{} objects", finished, finished + known.pending) +
                               (known.failed > 0 ? fmt::format(", {} failed", known.failed) : "")};
    };
    const ProgressBar bar(take_tally, period);
    return copy.run(shutdown);
}

void tell_what_is_left(const transfer::Summary& summary, std::uint64_t failures_told) {
    // Other processes have named the rest, on their own terminals.
    if (failures_told < summary.totals.failed) {
        for (const std::string& failure : summary.failures) {
            tell("failed: " + printable(failure, 3000));
        }
    }
    if (summary.interruption) {
        tell(printable(summary.interruption->message, 2000) +
             "; what is done is kept, and the same command goes on");
    } else if (summary.totals.failed > 0) {
        tell("add --retry-failed to try only the failed objects again");
    }
}

ExitStatus copy_objects(const CopyArguments& arguments) {
    const SteadyTime began = std::chrono::steady_clock::now();
    transfer::Options options = HOLDFAST_TRY(arguments.read_options());
    options.skip = arguments.skip_rule();
    transfer::Route route = HOLDFAST_TRY(arguments.open_route());
    const ReportFile report = HOLDFAST_TRY(ReportFile::open(arguments.report));
    if (arguments.dry_run) {
        return preview_copy(arguments, std::move(route), std::move(options), report);
    }
    std::uint64_t failures_told = 0;
    options.on_object = [&](const transfer::ObjectReport& object) {
        failures_told += object.outcome == transfer::Outcome::failed ? 1 : 0;
        tell_if_amiss(object);
        return report.add(object);
    };
    const Client client = HOLDFAST_TRY(arguments.store.open(StoreOptions::Create::yes));
    std::stop_source stopping;
    const ops::Monitor monitor = HOLDFAST_TRY(arguments.monitoring.start(
        {.store = client, .name = "holdfast copy", .shutdown = stopping.get_token()}));
    transfer::Copy copy = HOLDFAST_TRY(transfer::Copy::enter(client, std::move(route), std::move(options)));
    // Until now a signal has simply ended the process, which had nothing to hand back.
    const Shutdown shutdown = shutdown_on_signals();
    const std::stop_callback on_signal(shutdown.begin, [&] { stopping.request_stop(); });
    if (copy.start() == transfer::Start::started) {
        report.clear();
    }
    tell_news(fmt::format("{} transfer {} in the store {}", to_string(copy.start()), copy.id().substr(0, 12),
                          arguments.store.name()));

    const transfer::Summary summary =
        HOLDFAST_TRY(run_with_progress(copy, arguments.progress_period, shutdown));
    tell_what_is_left(summary, failures_told);
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    JsonLine line = totals_json(summary.totals, summary.bytes_sent);
    line.flag("finished", !summary.interruption).text("transfer", copy.id());
    line.text("start", to_string(copy.start())).real("seconds", seconds);
    HOLDFAST_TRY(print_line(arguments.json
                                ? line.str()
                                : fmt::format("copied {}; sent {} in {:.1f}s", totals_text(summary.totals),
                                              format_size(summary.bytes_sent), seconds)));
    return summary.succeeded() ? 0 : 1;
}

}  // namespace

void describe_copy(const Program& program) {
    auto arguments = std::make_shared<CopyArguments>(program);
    transfer::Options& options = arguments->options;
    const Command command =
        program.add("copy", "Copy among S3, Azure Blob and disks, verified and resumable");
    arguments->describe(command);
    command.flag("--dry-run", "Print what would be copied, and change nothing", arguments->dry_run)
        .flag("--size-only", "Skip an object if the destination's has its size", arguments->size_only)
        .flag("--checksum", "Skip an object only by its checksum, never by its times", arguments->checksum)
        .flag("--no-clobber", "Never replace an object", arguments->no_clobber)
        .flag("--retry-failed", "Copy only the objects that failed last time", options.retry_failed)
        .option("--tier,--storage-class", "NAME", "S3's storage class, or Azure's tier",
                into(options.storage_class))
        .flag("--server-side", "Let Azure read the source itself", options.server_side)
        .option("--chunk-size", "SIZE", "The unit of resuming (8MiB)", into(options.chunk_bytes, parse_size))
        .option("--bwlimit", "SIZE", "The most bytes a second",
                into(options.bytes_per_second, parse_bandwidth))
        .option("--lease", "DURATION", "How long a silent process keeps its chunks (5s)", into(options.lease))
        .option("--progress", "DURATION", "Between lines of progress off a terminal (10s); 0 is none",
                into(arguments->progress_period))
        .exclusive({"--size-only", "--checksum", "--no-clobber"})
        .exclusive({"--dry-run", "--retry-failed"});
    arguments->monitoring.describe(command);
    command
        .explain(
            "A tree's contents go into DST. Run the same command again to resume it, or at the same time to\n"
            "share it: with --store redis://…, from other machines too.")
        .runs(arguments, copy_objects);
    describe_verify(program);
    describe_transfers(program);
}

}  // namespace holdfast::cli
