#include <map>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"

namespace holdfast::cli {
namespace {

struct GenerateArguments {
    Command root;
    std::string format{};
};

ExitStatus generate(const GenerateArguments& arguments) {
    const std::map<std::string, std::string (*)(const std::vector<Outline>&)> writers{
        {"man", man_page}, {"bash", bash_completions}, {"zsh", zsh_completions}, {"fish", fish_completions}};
    if (!writers.contains(arguments.format)) {
        return fail(Error::invalid_input("the formats are man, bash, zsh and fish"));
    }
    return print(writers.at(arguments.format)(arguments.root.outline())).map([] { return 0; });
}

}  // namespace

void describe_generate(const Program& program) {
    auto arguments = std::make_shared<GenerateArguments>(GenerateArguments{.root = program.root});
    program.root.subcommand("generate", "Print the man page, or completions for a shell")
        .argument("FORMAT", "man, bash, zsh or fish", into(arguments->format))
        .runs(arguments, generate);
}

}  // namespace holdfast::cli
