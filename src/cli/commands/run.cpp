#include <sched.h>
#include <unistd.h>

#include <fstream>

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/json_output.hpp"
#include "cli/progress_bar.hpp"
#include "cli/shared_options.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "command/batch.hpp"
#include "command/child_process.hpp"
#include "command/command_template.hpp"
#include "command/handlers.hpp"
#include "core/try.hpp"

namespace holdfast::cli {
namespace {

/// The CPUs that this process may use, within its container's quota.
std::size_t usable_cpus() {
    cpu_set_t allowed;
    std::size_t cpus = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0
                           ? static_cast<std::size_t>(CPU_COUNT(&allowed))
                           : std::thread::hardware_concurrency();
    std::size_t quota = 0;
    std::size_t period = 0;
    if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
        cpus = std::min(cpus, (quota + period - 1) / period);
    }
    return std::max<std::size_t>(cpus, 1);
}

struct RunArguments {
    const StoreOptions& store;
    const std::vector<std::string>& command;
    std::optional<std::string> input{};
    WorkerOptions worker{};
    bool null_separated = false, dry_run = false, resume = false, restart = false, retry_failed = false;
    bool list = false, json = false;
    std::optional<std::string> discard{};

    [[nodiscard]] command::BatchRequest request() const {
        using Request = command::BatchRequest;
        if (resume || restart) {
            return resume ? Request::resume : Request::restart;
        }
        return retry_failed ? Request::retry_failed : Request::usual;
    }
};

class StandardStreams final : public command::BatchSink {
public:
    Result<> write(command::Stream stream, std::string_view bytes) override {
        return stream == command::Stream::output ? print(bytes)
                                                 : flush_output().map([&] { print_errors(bytes); });
    }

    Result<> flush(bool durably) override {
        HOLDFAST_TRY(flush_output());
        // Pipes and terminals cannot be synced.
        if (durably && ::fdatasync(STDOUT_FILENO) != 0 && errno != EINVAL && errno != EROFS) {
            return fail(system_error("cannot sync stdout", errno));
        }
        return {};
    }

    void tell(std::string_view message) override { cli::tell(message); }
};

Result<> print_batches(const Client& client, bool json) {
    Table table({"BATCH", "STATE", "DONE", "FAILED", "LAST ACTIVE", "FOLDER", "COMMAND"});
    for (const command::BatchRecord& batch : HOLDFAST_TRY(command::list_batches(client))) {
        const QueueStatus status = HOLDFAST_TRY(client.queue(batch.queue).status());
        const std::uint64_t done = command::finished_count(status);
        const std::uint64_t failed = status.count(JobState::failed);
        const char* unended = HOLDFAST_TRY(client.store().attended(batch.queue)) ? "running" : "interrupted";
        const std::string state = batch.ended ? "failed" : unended;
        const std::string id = batch.identity.substr(0, 12);
        JsonLine line;
        line.text("id", id)
            .text("state", state)
            .number("lines", batch.lines)
            .number("done", done)
            .number("failed", failed);
        line.time("last_active", batch.touched)
            .text("folder", batch.folder)
            .text("command", batch.command)
            .text("queue", batch.queue);
        HOLDFAST_TRY(
            json ? print_line(line.str())
                 : table.add({id, state, fmt::format("{}/{}", done, batch.lines), std::to_string(failed),
                              local_time(batch.touched), batch.folder, batch.command}));
    }
    return json ? Result<>() : table.finish();
}

Result<> manage_batches(const RunArguments& arguments) {
    const auto client = arguments.store.open(StoreOptions::Create::no);
    if (!client) {
        return arguments.list && arguments.store.is_unused_default(client.error()) ? Result<>()
                                                                                   : fail(client.error());
    }
    return arguments.list ? print_batches(*client, arguments.json)
                          : command::discard_batch(*client, arguments.store.file(), *arguments.discard);
}

Result<> print_commands(const command::BatchInput& input) {
    std::uint64_t number = 0;
    return input.lines.for_each([&](std::string_view line) {
        return print_line(command::quote_for_shell(command::fill_template(input.command, line, ++number)));
    });
}

ExitStatus run_batch(const RunArguments& arguments) {
    if (arguments.list || arguments.discard) {
        return manage_batches(arguments).map([] { return 0; });
    }
    if (!arguments.input || arguments.command.empty()) {
        return fail(Error::invalid_input("give the input and a command: holdfast run FILE|- -- CMD ARG…"));
    }
    if (arguments.dry_run) {
        const auto input =
            HOLDFAST_TRY(command::read_batch(*arguments.input, arguments.null_separated, arguments.command));
        return print_commands(input).map([] { return 0; });
    }
    // Whatever can be refused is, before anything is stored.
    const WorkerOptions& worker = arguments.worker;
    HOLDFAST_TRY(worker.validate());
    HOLDFAST_TRY(command::make_room_for_children(worker.concurrency));
    HOLDFAST_TRY(command::line_handler(arguments.command, {}));
    const Client client = HOLDFAST_TRY(arguments.store.open(StoreOptions::Create::yes));
    const command::StoreFile file = arguments.store.file();
    const PlainHandler handler = HOLDFAST_TRY(command::line_handler(arguments.command, file));
    const auto input =
        HOLDFAST_TRY(command::read_batch(*arguments.input, arguments.null_separated, arguments.command));
    StandardStreams streams;
    command::Batch batch =
        HOLDFAST_TRY(command::Batch::enter(client, file, input, arguments.request(), streams));
    const ProgressBar bar({batch.queue()}, true);
    return HOLDFAST_TRY(batch.run(handler, worker, announced_shutdown(worker), streams)) ? 0 : 1;
}

}  // namespace

void describe_run(const Program& program) {
    auto arguments =
        std::make_shared<RunArguments>(RunArguments{.store = program.store, .command = program.command});
    arguments->worker.concurrency = usable_cpus();
    const Command command = program.add("run", "Run a command for each line of input, and survive a crash");
    command.argument("FILE", "The input, or - for stdin", into(arguments->input), Command::Need::optional);
    describe_worker(command, arguments->worker, "one for each CPU");
    command.option("--attempts", "N", "How often a line may fail (1)", into(arguments->worker.attempts))
        .option("--timeout", "DURATION", "For each attempt", into(arguments->worker.timeout))
        .flag("-0,--null", "Lines end in NUL, as from find -print0", arguments->null_separated)
        .flag("--dry-run", "Print the commands, and run none", arguments->dry_run)
        .flag("--resume", "Go on with an interrupted batch, however old", arguments->resume)
        .flag("--restart", "Drop an interrupted batch, and run every line", arguments->restart)
        .flag("--retry-failed", "Run only the lines that failed last time", arguments->retry_failed)
        .flag("--list", "Show the batches that are unfinished or have failed lines", arguments->list)
        .option("--discard", "BATCH", "Delete one of those", into(arguments->discard))
        .flag("--json", "With --list, print JSON Lines", arguments->json)
        .exclusive({"--resume", "--restart", "--retry-failed", "--list", "--discard"})
        .explain(
            "The command comes last: holdfast run files.txt -- gzip -k {}\n"
            "{} is the line, {.} the line without its extension, {/} its file name, {//} its folder,\n"
            "{/.} its file name without the extension, and {#} its number. With none, the line is appended.")
        .runs(arguments, run_batch);
}

}  // namespace holdfast::cli
