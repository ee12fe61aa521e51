#include "cli/route_options.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <fmt/core.h>

#include "cli/terminal.hpp"
#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::cli {

void describe_access(const Command& command, const std::string& side, objects::AccessOptions& access) {
    const auto named = [&](std::string_view option) { return fmt::format("--{}-{}", side, option); };
    const std::string whose = side == "src" ? "The source's " : "The destination's ";
    command.option(named("endpoint"), "URL", whose + "server", into(access.endpoint))
        .option(named("profile"), "NAME", whose + "AWS profile, or prefix of Azure variables",
                into(access.profile))
        .option(named("region"), "NAME", whose + "AWS region", into(access.region))
        .option(named("account"), "NAME", whose + "Azure storage account", into(access.account))
        .flag(named("anonymous"), "Send no credential there", access.anonymous)
        .flag(named("managed-identity"), "Use this Azure machine's identity there", access.managed_identity);
}

Result<ReportFile> ReportFile::open(const std::optional<std::string>& path) {
    ReportFile report;
    if (path) {
        report.file_ = FileDescriptor(::open(path->c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
        if (!report.file_) {
            return fail(
                Error::invalid_input(system_error("cannot write " + printable(*path), errno).message));
        }
    }
    return report;
}

void ReportFile::clear() const {
    // A pipe has nothing to clear.
    std::ignore = ::ftruncate(file_.get(), 0);
}

Result<> ReportFile::add(const transfer::ObjectReport& report) const {
    const Result<> written = file_ ? write_all(file_.get(), to_json(report) + '\n') : Result<>();
    return written ? written : fail(written.error().within("the report"));
}

void RouteArguments::describe(const Command& command) {
    command.argument("SRC", "A path, s3://bucket/key or az://container/key; a folder is a tree", into(source))
        .argument("DST", "The same", into(destination))
        .repeatable("--include", "PATTERN", "Only what matches one of these", options.selection.include)
        .repeatable("--exclude", "PATTERN", "Nothing that matches one of these", options.selection.exclude)
        .option("--files-from", "FILE", "Only these keys, one on each line; - is stdin", into(files_from))
        .option("-j,--jobs", "N", "The most objects or chunks in flight (64; 128 between disks)",
                into(options.concurrency))
        .option("--memory", "SIZE", "For all bytes in flight (64MiB)", into(options.memory_bytes, parse_size))
        .option("--attempts", "N", "How often a chunk or a small object may fail (8)", into(options.attempts))
        .option("--backoff", "DURATION", "The first wait between those, which doubles (200ms)",
                into(options.backoff))
        .option("--patience", "DURATION", "How long an outage may last (10m)", into(options.patience))
        .option("--report", "FILE", "Write a line of JSON for each object", into(report))
        .flag("--json", "Print the summary as JSON", json);
    describe_access(command, "src", source_options.access);
    describe_access(command, "dst", destination_options.access);
}

Result<transfer::Options> RouteArguments::read_options() const {
    constexpr std::size_t most_list_bytes = std::size_t{256} << 20;
    transfer::Options read = options;
    if (files_from) {
        read.selection.files_from =
            HOLDFAST_TRY(read_small_file(*files_from == "-" ? "/dev/stdin" : *files_from, most_list_bytes));
    }
    HOLDFAST_TRY(read.validate());
    return read;
}

Result<transfer::Route> RouteArguments::open_route() const {
    return transfer::open_route(source, destination, source_options, destination_options);
}

void tell_if_amiss(const transfer::ObjectReport& report) {
    if (report.outcome == transfer::Outcome::failed || report.outcome == transfer::Outcome::left_out) {
        tell(fmt::format("{} {}: {}", report.outcome == transfer::Outcome::failed ? "failed:" : "left out:",
                         printable(report.key, 1024), printable(report.reason, 2000)));
    }
}

}  // namespace holdfast::cli
