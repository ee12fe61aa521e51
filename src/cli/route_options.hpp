#pragma once

// What `copy`, `verify` and `transfers` share.

#include <holdfast/transfer/copy.hpp>

#include "cli/commands.hpp"
#include "core/file.hpp"

namespace holdfast::cli {

/// Adds --SIDE-endpoint, --SIDE-profile and the like. `side` is "src" or "dst".
void describe_access(const Command& command, const std::string& side, objects::AccessOptions& access);

/// The file that --report names, if any.
class ReportFile {
public:
    [[nodiscard]] static Result<ReportFile> open(const std::optional<std::string>& path);

    /// Until then, lines are added to those of earlier runs.
    void clear() const;
    [[nodiscard]] Result<> add(const transfer::ObjectReport& report) const;

private:
    FileDescriptor file_;
};

struct RouteArguments {
    /// Adds SRC and DST, their access, the selection, --report and --json, and the limits on effort.
    void describe(const Command& command);

    /// `options`, with the list of keys read.
    [[nodiscard]] Result<transfer::Options> read_options() const;
    [[nodiscard]] Result<transfer::Route> open_route() const;

    std::string source{};
    std::string destination{};
    objects::LocationOptions source_options{};
    objects::LocationOptions destination_options{};
    transfer::Options options{};
    std::optional<std::string> files_from{};
    std::optional<std::string> report{};
    bool json = false;
};

/// Names on stderr an object that failed or was left out.
void tell_if_amiss(const transfer::ObjectReport& report);

void describe_verify(const Program& program);
void describe_transfers(const Program& program);

}  // namespace holdfast::cli
