#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"

namespace holdfast::cli {
namespace {

void prepare_process() {
    // Were one of these closed, the store could get its number, and with it our output.
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; ++descriptor) {
        if (::fcntl(descriptor, F_GETFD) < 0) {
            std::ignore = ::open("/dev/null", O_RDONLY);
        }
    }
    // These two become errors of the write that caused them. A handler, unlike SIG_IGN, is not passed on to
    // commands.
    for (const int number : {SIGPIPE, SIGXFSZ}) {
        std::ignore = std::signal(number, [](int /*number*/) {});
    }
    // If it were ignored, commands would leave no exit status.
    std::ignore = std::signal(SIGCHLD, SIG_DFL);
}

/// The first word that is neither an option nor an option's value.
std::string_view command_name(std::span<const std::string> words) {
    while (words.size() > 1 && words.front().starts_with("--")) {
        words = words.subspan(words.front().find('=') == std::string::npos ? 2 : 1);
    }
    return words.empty() ? std::string_view() : words.front();
}

ExitStatus run_program(std::vector<std::string> words) {
    // A checkpoint is any text, even one that looks like an option.
    if (words.size() == 2 && (words[0] == "checkpoint" || words[0] == "progress") && words[1] != "--help") {
        words.insert(words.begin() + 1, "--");
    }
    // The command that `run` or `work` runs is none of the parser's business.
    std::vector<std::string> command;
    const auto mark = std::ranges::find(words, "--");
    if (const std::string_view name = command_name({words.begin(), mark});
        mark != words.end() && (name == "run" || name == "work")) {
        command.assign(mark + 1, words.end());
        words.erase(mark, words.end());
    }
    StoreOptions store;
    return parse_and_run(std::move(words), [&](const Command& root) {
        store.describe(root);
        for (const auto describe :
             {describe_run,    describe_copy,    describe_add,     describe_work,    describe_checkpoint,
              describe_status, describe_jobs,    describe_show,    describe_events,  describe_operations,
              describe_clean,  describe_pause,   describe_limit,   describe_tenant,  describe_schedule,
              describe_cursor, describe_relay,   describe_outbox,  describe_keys,    describe_incidents,
              describe_kafka,  describe_serve,   describe_workers, describe_control, describe_doctor,
              describe_chaos,  describe_generate}) {
            describe({.root = root, .store = store, .command = command});
        }
    });
}

}  // namespace
}  // namespace holdfast::cli

int main(int count, char** words) try {
    using namespace holdfast;
    cli::prepare_process();
    cli::ExitStatus status = cli::run_program({words + 1, words + count});
    if (const Result<> flushed = cli::flush_output(); status && !flushed) {
        status = fail(flushed.error());
    }
    if (status) {
        return *status;
    }
    // A reader that has seen enough, such as `head`, needs no message.
    if (status.error().message != system_error("cannot write", EPIPE).within("stdout").message) {
        cli::tell_failure(status.error().message);
    }
    return cli::exit_status_for(status.error());
} catch (const std::exception& error) {
    holdfast::cli::tell_failure(error.what());
    return 1;
}
