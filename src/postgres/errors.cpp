#include "postgres/errors.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include <fmt/core.h>
#include <libpq-fe.h>

#include "core/text.hpp"

namespace holdfast::postgres {

Error error_of_sqlstate(std::string_view sqlstate, std::string_view message) {
    std::string text = fmt::format("PostgreSQL: {} (SQLSTATE {})", printable(message, 500), sqlstate);
    const std::string_view group = sqlstate.substr(0, 2);
    if ((sqlstate == "42P01" || sqlstate == "3F000") &&
        message.find("\"holdfast") != std::string_view::npos) {
        text += "; create the tables with `holdfast migrate` or postgres::migrate";
    }
    if (sqlstate == "57014" || sqlstate == "55P03" || sqlstate == "25P03") {
        return Error::timed_out(std::move(text));
    }
    if (sqlstate == "23505" || sqlstate == "23P01") {
        return Error::conflict(std::move(text));
    }
    if (group == "22" || group == "23") {
        return Error::invalid_input(std::move(text));
    }
    // Connections, rollbacks, resources, operators and the system; and a standby, as after a failover. The
    // server also calls a wrong count of parameters a connection's fault.
    constexpr auto passing = std::to_array<std::string_view>({"08", "40", "53", "57", "58"});
    if ((std::ranges::find(passing, group) != passing.end() && sqlstate != "08P01") || sqlstate == "25006") {
        return Error::transient(std::move(text));
    }
    return Error::permanent(std::move(text));
}

bool is_collision(std::string_view sqlstate) {
    return sqlstate == "40001" || sqlstate == "40P01";
}

Error safe_to_repeat(Error error) {
    if (error.kind == ErrorKind::unknown_outcome) {
        error.kind = ErrorKind::transient;
    }
    return error;
}

Error error_of_connect(std::string_view message) {
    // libpq gives no SQLSTATE here. What these phrases miss is taken for an outage.
    constexpr auto lasting = std::to_array<std::string_view>(
        {"authentication failed", "no password supplied", "does not exist", "pg_hba.conf", "invalid "});
    const bool is_lasting = std::ranges::any_of(
        lasting, [&](std::string_view phrase) { return message.find(phrase) != std::string_view::npos; });
    return {.kind = is_lasting ? ErrorKind::permanent : ErrorKind::transient,
            .message = "PostgreSQL: " + printable(trim(message.substr(0, message.find('\n'))), 500)};
}

Result<> validate_url(const std::string& url) {
    const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed(
        PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
    bool valid = parsed != nullptr;
    const bool is_url = url.starts_with("postgres://") || url.starts_with("postgresql://");
    for (const PQconninfoOption* option = parsed.get(); valid && option->keyword != nullptr; ++option) {
        const std::string_view name = option->keyword;
        const std::string_view value = option->val == nullptr ? "" : option->val;
        if (name == "port") {
            valid = value.find_first_not_of("0123456789,") == std::string_view::npos;
        } else if (is_url && (name == "host" || name == "dbname")) {
            valid = value.find('@') == std::string_view::npos;
        }
    }
    if (!valid) {
        return fail(Error::invalid_input(
            "the database's URL must read postgresql://USER:PASSWORD@HOST:PORT/NAME, with any @, / or % in "
            "the password percent-encoded, or be libpq's KEY=VALUE pairs"));
    }
    return {};
}

Result<> validate_text(std::string_view what, std::string_view text, std::size_t most) {
    if (text.size() > most || !is_utf8(text) || text.find('\0') != std::string_view::npos) {
        return fail(Error::invalid_input(
            fmt::format("{} must be UTF-8 text of at most {} bytes, with no NUL", what, most)));
    }
    return {};
}

Result<> validate_name(std::string_view what, std::string_view text, bool required) {
    if (required && text.empty()) {
        return fail(Error::invalid_input(fmt::format("{} cannot be empty", what)));
    }
    return validate_text(what, text, 255);
}

}  // namespace holdfast::postgres
