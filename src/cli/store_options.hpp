#pragma once

#include <filesystem>

#include <holdfast/jobs/client.hpp>

#include "cli/arguments.hpp"

namespace holdfast::cli {

/// Which store a command uses.
class StoreOptions {
public:
    /// Only commands that add or work may create one.
    enum class Create { no, yes };

    void describe(const Command& command);

    [[nodiscard]] Result<Client> open(Create create) const;
    [[nodiscard]] Result<Queue> queue(const std::string& name, Create create = Create::no) const;
    /// Which store that is, for people: without a login or parameters.
    [[nodiscard]] std::string name() const;
    /// The real path of the embedded store, once it exists. Empty for any other.
    [[nodiscard]] std::filesystem::path file() const;
    /// Whether `error` says only that the default store has not been needed yet, which is as good as empty.
    [[nodiscard]] bool is_unused_default(const Error& error) const;

private:
    [[nodiscard]] std::optional<std::string> url() const;

    std::optional<std::string> url_;
    ClientOptions options_;
};

}  // namespace holdfast::cli
