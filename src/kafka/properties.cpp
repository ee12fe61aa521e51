#include <algorithm>
#include <array>

#include <fmt/core.h>

#include <holdfast/kafka/cluster.hpp>

#include "core/ascii.hpp"
#include "core/file.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "core/try.hpp"

namespace holdfast::kafka {
namespace {

/// Java clients' files often hold these, and none of them changes what Holdfast does.
bool is_only_for_java(std::string_view name) {
    constexpr auto prefixes =
        std::to_array<std::string_view>({"schema.registry.", "basic.auth.", "client.dns.lookup"});
    return name.ends_with("serializer") ||
           std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

/// The options in `some.LoginModule required name="value" other='value';`
Properties login_options(std::string_view text) {
    Properties options;
    for (std::size_t equals = 0; (equals = text.find('=')) != std::string_view::npos;) {
        const std::string_view before = trim(text.substr(0, equals));
        std::string& value = options[std::string(before.substr(before.find_last_of(" \t\"'") + 1))];
        text = trim(text.substr(equals + 1));
        const bool quoted = text.starts_with('"') || text.starts_with('\'');
        const std::string_view ends = quoted ? text.substr(0, 1) : " \t;";
        std::size_t at = quoted ? 1 : 0;
        for (; at < text.size() && ends.find(text[at]) == std::string_view::npos; ++at) {
            at += text[at] == '\\' && at + 1 < text.size() ? 1U : 0U;
            value += text[at];
        }
        text.remove_prefix(at);
    }
    return options;
}

/// An error never quotes the line, which may be a secret.
Result<> add_property(Properties& properties, std::string_view line) {
    const std::size_t name_end = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._");
    const std::string name(line.substr(0, name_end));
    const std::string_view rest = trim(line.substr(name.size()));
    if (name.empty() || !(rest.starts_with('=') || rest.starts_with(':'))) {
        return fail(Error::invalid_input("expected name=value, with the name in lower case"));
    }
    const std::string_view value = trim(rest.substr(1));
    if (name == "sasl.jaas.config") {
        Properties login = login_options(value);
        if (!login.contains("username") || !login.contains("password")) {
            return fail(Error::invalid_input(
                "sasl.jaas.config has no username and password; use librdkafka's sasl.* settings instead"));
        }
        properties["sasl.username"] = login["username"];
        properties["sasl.password"] = login["password"];
    } else if (!is_only_for_java(name)) {
        properties[name] = without_quotes(value);
    }
    return {};
}

}  // namespace

Result<Properties> parse_properties(std::string_view text) {
    text = HOLDFAST_TRY(file_text(text));
    Properties properties;
    for (std::size_t taken = 0; !text.empty();) {
        const std::size_t number = ++taken;
        std::string line(trim(take_line(text)));
        if (line.empty() || line.starts_with('#') || line.starts_with('!')) {
            continue;
        }
        for (; line.ends_with('\\'); ++taken) {
            line.pop_back();
            line += trim(take_line(text));
        }
        if (const auto added = add_property(properties, line); !added) {
            return fail(added.error().within(fmt::format("line {}", number)));
        }
    }
    return properties;
}

Result<Properties> read_properties(const std::string& path) {
    return parse_properties(HOLDFAST_TRY(read_small_file(path, 1U << 20U)))
        .map_error([&](const Error& error) { return error.within(printable(path)); });
}

}  // namespace holdfast::kafka
