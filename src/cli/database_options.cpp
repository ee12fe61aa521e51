#include "cli/database_options.hpp"

#include "core/text.hpp"

namespace holdfast::cli {

void DatabaseOptions::describe(const Command& command) {
    command.option("--database", "URL", "postgresql://USER@HOST/NAME ($HOLDFAST_DATABASE)", into(url_));
}

Command DatabaseOptions::subcommand(const Command& parent, const std::string& name,
                                    const std::string& summary, bool& json) {
    const Command command = parent.subcommand(name, summary);
    describe(command);
    return command.flag("--json", "Print JSON", json);
}

Result<postgres::Pool> DatabaseOptions::open() const {
    const std::optional<std::string> url = url_ ? url_ : environment_variable("HOLDFAST_DATABASE");
    if (!url || url->empty()) {
        return fail(Error::invalid_input("name the database with --database URL or HOLDFAST_DATABASE"));
    }
    return postgres::Pool::open(*url);
}

}  // namespace holdfast::cli
