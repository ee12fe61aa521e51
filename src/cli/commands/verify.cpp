#include <fmt/core.h>

#include "cli/json_output.hpp"
#include "cli/route_options.hpp"
#include "cli/terminal.hpp"
#include "core/try.hpp"

namespace holdfast::cli {
namespace {

struct VerifyArguments : RouteArguments {
    bool download = false;
};

ExitStatus verify_objects(const VerifyArguments& arguments) {
    transfer::Options options = HOLDFAST_TRY(arguments.read_options());
    transfer::Route route = HOLDFAST_TRY(arguments.open_route());
    const ReportFile report = HOLDFAST_TRY(ReportFile::open(arguments.report));
    report.clear();
    std::uint64_t left_out = 0;
    options.on_object = [&](const transfer::ObjectReport& object) {
        left_out += object.outcome == transfer::Outcome::left_out ? 1 : 0;
        tell_if_amiss(object);
        return report.add(object);
    };
    using How = transfer::Verification;
    const transfer::Totals totals = HOLDFAST_TRY(transfer::verify(
        std::move(route), arguments.download ? How::download : How::stored_checksums, std::move(options)));
    const std::uint64_t verified = totals.skipped - left_out;
    JsonLine line;
    line.number("verified", verified).number("left_out", left_out).number("failed", totals.failed);
    HOLDFAST_TRY(print_line(arguments.json ? line.str()
                                           : fmt::format("verified {}, left out {}, failed {}", verified,
                                                         left_out, totals.failed)));
    return totals.failed == 0 ? 0 : 1;
}

}  // namespace

void describe_verify(const Program& program) {
    auto arguments = std::make_shared<VerifyArguments>();
    const Command command = program.add("verify", "Check that DST has the same bytes as each object of SRC");
    arguments->describe(command);
    command.flag("--download", "Read both sides, instead of comparing stored checksums", arguments->download)
        .explain("An object whose two sides have no kind of checksum in common fails; --download settles it.")
        .runs(arguments, verify_objects);
}

}  // namespace holdfast::cli
