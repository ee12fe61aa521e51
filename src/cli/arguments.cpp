#include "cli/arguments.hpp"

#include <algorithm>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "core/text.hpp"

namespace holdfast::cli {
namespace {

CLI::Option* add_reader(CLI::App& app, const std::string& names, const std::string& help, Reader reader) {
    const auto read = [name = names.substr(names.rfind(',') + 1),
                       reader = std::move(reader)](const CLI::results_t& texts) {
        if (const Result<> outcome = reader(texts.back()); !outcome) {
            throw CLI::ValidationError(name, outcome.error().message);
        }
        return true;
    };
    return app.add_option(names, read, help);
}

Outline::Option outline_of(const CLI::Option& option) {
    Outline::Option outline{.value = option.get_positional() ? option.get_name() : option.get_type_name(),
                            .help = option.get_description(),
                            .required = option.get_required()};
    for (const std::string& name : option.get_snames()) {
        outline.names.push_back("-" + name);
    }
    for (const std::string& name : option.get_lnames()) {
        outline.names.push_back("--" + name);
    }
    if (option.get_expected_max() == 0 || option.get_items_expected_max() == 0) {
        outline.value.clear();
    }
    return outline;
}

}  // namespace

Result<std::uint64_t> parse_count(std::string_view text, std::uint64_t most) {
    const auto count = parse_number<std::uint64_t>(text);
    if (!count || *count > most) {
        return fail(Error::invalid_input(
            fmt::format("'{}' is not a whole number from 0 to {}", printable(text), most)));
    }
    return *count;
}

Command Command::subcommand(const std::string& name, const std::string& summary) const {
    return {*app_->require_subcommand(1)->add_subcommand(name, summary)->require_subcommand(0), *chosen_};
}

const Command& Command::option(const std::string& names, const std::string& value, const std::string& help,
                               Reader reader) const {
    add_reader(*app_, names, help, std::move(reader))->type_name(value);
    return *this;
}

const Command& Command::repeatable(const std::string& names, const std::string& value,
                                   const std::string& help, std::vector<std::string>& target) const {
    const auto keep_all = [&target](const CLI::results_t& texts) {
        target = texts;
        return true;
    };
    app_->add_option(names, keep_all, help)->type_name(value)->take_all();
    return *this;
}

const Command& Command::flag(const std::string& names, const std::string& help, bool& target) const {
    app_->add_flag(names, target, help);
    return *this;
}

const Command& Command::argument(const std::string& name, const std::string& help, Reader reader,
                                 Need need) const {
    add_reader(*app_, name, help, std::move(reader))->required(need == Need::required);
    return *this;
}

const Command& Command::arguments(const std::string& name, const std::string& help,
                                  std::vector<std::string>& target, Need need) const {
    app_->add_option(name, target, help)->type_name("")->required(need == Need::required);
    return *this;
}

const Command& Command::exclusive(std::initializer_list<std::string> names) const {
    for (const auto* name = names.begin(); name != names.end(); ++name) {
        CLI::Option* option = app_->get_option(*name);
        // Keeps the list of its rivals out of the help.
        option->option_text(option->get_type_name() + " ");
        std::for_each(names.begin(), name, [&](const std::string& other) { option->excludes(other); });
    }
    return *this;
}

const Command& Command::explain(const std::string& text) const {
    app_->footer(text);
    return *this;
}

void Command::on_chosen(std::function<ExitStatus()> action) const {
    app_->callback([chosen = chosen_, action = std::move(action)] { *chosen = action; });
}

std::vector<Outline> Command::outline() const {
    std::vector<Outline> commands;
    for (std::vector<std::pair<const CLI::App*, std::string>> stack{{app_, app_->get_name()}};
         !stack.empty();) {
        const auto [app, path] = stack.back();
        stack.pop_back();
        Outline& command = commands.emplace_back(
            Outline{.path = path, .summary = app->get_description(), .explanation = app->get_footer()});
        for (const CLI::Option* option : app->get_options()) {
            if (option != app->get_help_ptr()) {
                command.options.push_back(outline_of(*option));
            }
        }
        const auto below = app->get_subcommands(nullptr);
        for (const CLI::App* child : below) {
            command.commands.emplace_back(child->get_name(), child->get_description());
        }
        std::ranges::transform(below.rbegin(), below.rend(), std::back_inserter(stack),
                               [&above = command.path](const CLI::App* child) {
                                   return std::pair(child, above + " " + child->get_name());
                               });
    }
    return commands;
}

ExitStatus parse_and_run(std::vector<std::string> words,
                         const std::function<void(const Command&)>& describe) {
    CLI::App app("Finishes work in spite of crashes, outages and throttling.", "holdfast");
    app.set_version_flag("--version", "holdfast " HOLDFAST_VERSION);
    app.get_formatter()->column_width(28);
    app.get_formatter()->label("REQUIRED", "");
    std::function<ExitStatus()> chosen;
    describe(Command(app, chosen));
    const std::string first = words.empty() ? "" : words.front();
    try {
        std::ranges::reverse(words);
        app.parse(words);
    } catch (const CLI::Success& shown) {
        return app.exit(shown);
    } catch (const CLI::ParseError& error) {
        const auto used = app.get_subcommands();
        const bool unknown = used.empty() && !first.empty() && !first.starts_with('-');
        return fail(Error::invalid_input(fmt::format(
            "{} (see holdfast {}--help)",
            unknown ? fmt::format("'{}' is not a command", printable(first)) : printable(error.what(), 1000),
            used.empty() ? "" : used.front()->get_name() + " ")));
    }
    return chosen();
}

}  // namespace holdfast::cli
