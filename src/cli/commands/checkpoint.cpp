// `checkpoint` and `progress`, which a job's command calls.

#include "cli/commands.hpp"
#include "command/control.hpp"

namespace holdfast::cli {
namespace {

struct ControlArguments {
    command::ControlVerb verb;
    std::string value{};
};

ExitStatus send_to_worker(const ControlArguments& arguments) {
    return command::call_worker(arguments.verb, arguments.value).map([] { return 0; });
}

void describe_control(const Command& command, command::ControlVerb verb, const std::string& help) {
    auto arguments = std::make_shared<ControlArguments>(ControlArguments{.verb = verb});
    command.argument("VALUE", help, into(arguments->value))
        .explain("It fails if the job is no longer this command's.")
        .runs(arguments, send_to_worker);
}

}  // namespace

void describe_checkpoint(const Program& program) {
    describe_control(program.add("checkpoint", "In a job's command: save its place"),
                     command::ControlVerb::checkpoint,
                     "Text, up to 64 KiB. Later runs of the job get it in $HOLDFAST_CHECKPOINT");
    describe_control(program.add("progress", "In a job's command: report how far it is"),
                     command::ControlVerb::progress, "JSON, such as a number, or other text");
}

}  // namespace holdfast::cli
