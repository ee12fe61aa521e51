#pragma once

#include <holdfast/ops/processes.hpp>

namespace holdfast::ops {

/// Keeps this process's record in a store. One thread at a time may call it.
class Presence {
public:
    Presence(Client client, std::string name, std::string url);

    [[nodiscard]] const std::string& id() const { return self_.id; }
    /// Writes the record if that is due.
    [[nodiscard]] Result<> tell(SteadyTime now);
    [[nodiscard]] Result<> leave();

private:
    [[nodiscard]] Result<> write(const std::optional<std::string>& text);

    Client client_;
    ProcessRecord self_;
    std::string told_;
    std::optional<SteadyTime> told_at_;
};

}  // namespace holdfast::ops
