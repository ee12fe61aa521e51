#pragma once

// The private socket through which a job's command reaches its worker.

#include <functional>
#include <string>

#include "core/file.hpp"

namespace holdfast::command {

inline constexpr const char* control_variable = "HOLDFAST_CONTROL";

enum class ControlVerb : char { checkpoint = 'c', progress = 'p' };

/// One job's socket. It has a random name in the abstract namespace, so a crash leaves no file behind, and it
/// answers only processes of this user.
class ControlSocket {
public:
    using Serve = std::function<Result<>(ControlVerb, std::string)>;

    [[nodiscard]] static Result<ControlSocket> open();

    [[nodiscard]] const std::string& address() const { return address_; }
    /// Readable when a caller waits.
    [[nodiscard]] int descriptor() const { return listener_.get(); }
    void answer_one(const Serve& serve) const;

private:
    std::string address_;
    FileDescriptor listener_;
};

/// Called in a job's command. Returns once the worker has stored the value.
[[nodiscard]] Result<> call_worker(ControlVerb verb, std::string_view value);

}  // namespace holdfast::command
