#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <holdfast/http/server.hpp>

namespace holdfast::dashboard {

/// What a call of the API was given: a GET's query, or the members of a POST's JSON object.
class Parameters {
public:
    /// Refuses a name that is not among the words of `known`: a misspelt filter must not widen a change.
    [[nodiscard]] static Result<Parameters> read(const http::Incoming& request, std::string_view known);

    [[nodiscard]] std::optional<std::string> find(const std::string& name) const;
    /// One that must be given.
    [[nodiscard]] Result<std::string> text(const std::string& name) const;
    /// From 1 to `most` texts.
    [[nodiscard]] Result<std::vector<std::string>> texts(const std::string& name, std::size_t most) const;
    /// With no `fallback` it must be given.
    [[nodiscard]] Result<std::uint32_t> number(const std::string& name, std::uint32_t least,
                                               std::uint32_t most,
                                               std::optional<std::uint32_t> fallback = {}) const;
    /// One that must be given, as a number or as "off".
    [[nodiscard]] Result<std::optional<std::uint32_t>> number_or_off(const std::string& name,
                                                                     std::uint32_t least,
                                                                     std::uint32_t most) const;
    [[nodiscard]] Result<Duration> duration(const std::string& name, Duration fallback) const;
    /// False unless it is given.
    [[nodiscard]] Result<bool> flag(const std::string& name) const;

    /// For a log.
    [[nodiscard]] std::string summary() const;

private:
    [[nodiscard]] Result<> read_body(std::string_view body);

    std::map<std::string, std::string> values_;
    std::map<std::string, std::vector<std::string>> lists_;
};

}  // namespace holdfast::dashboard
