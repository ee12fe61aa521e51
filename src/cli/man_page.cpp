#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "cli/outline.hpp"
#include "core/text.hpp"

namespace holdfast::cli {
namespace {

/// One line of text, safe for roff.
std::string roff(std::string text) {
    boost::replace_all(text, "\\", "\\e");
    boost::replace_all(text, "-", "\\-");
    boost::replace_all(text, "…", "...");
    return "\\&" + text;
}

std::string man_section(const Outline& command) {
    std::string usage = command.commands.empty() ? "" : " COMMAND";
    std::string options;
    for (const Outline::Option& option : command.options) {
        if (option.names.empty()) {
            usage += fmt::format(fmt::runtime(option.required ? " {}" : " [{}]"), option.value);
        }
        options += fmt::format(
            ".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}\n", roff(fmt::format("{}", fmt::join(option.names, ", "))),
            option.names.empty() || option.value.empty() ? "" : " ", roff(option.value), roff(option.help));
    }
    std::string section = fmt::format(".SS {}\n{}.\n", roff(command.path + usage), roff(command.summary));
    for (const std::string_view line : split(command.explanation, '\n')) {
        section += line.empty() ? "" : ".br\n" + roff(std::string(line)) + "\n";
    }
    return section + options;
}

}  // namespace

std::string man_page(const std::vector<Outline>& commands) {
    std::string page = R"(.TH HOLDFAST 1 "" "holdfast )" HOLDFAST_VERSION R"("
.SH NAME
holdfast \- finish work in spite of crashes, outages and throttling
.SH SYNOPSIS
.B holdfast
.I COMMAND
.RI [ OPTION ]...
.SH DESCRIPTION
Holdfast keeps jobs in a store, which is a file or a Redis server, and runs them at least once.
Durations read 250ms, 30s or 1h30m, and sizes 8MiB.
Results go to stdout; progress and logs go to stderr.
.SH COMMANDS
)";
    for (std::size_t index = 1; index < commands.size(); ++index) {
        page += man_section(commands[index]);
    }
    return page + R"(.SH ENVIRONMENT
.TP
.B HOLDFAST_STORE
The store, unless \fB\-\-store\fR names one.
.SH FILES
.TP
.I ~/.local/state/holdfast/store.db
The default store.
.B XDG_STATE_HOME
moves it.
.SH EXIT STATUS
0 if all is done, 1 if something failed, and 2 for wrong usage or input.
.SH SEE ALSO
The manual, in
.IR share/doc/holdfast .
)";
}

}  // namespace holdfast::cli
