#include "command/handlers.hpp"

#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include <holdfast/core/units.hpp>
#include <holdfast/jobs/client.hpp>

#include "command/bytes_json.hpp"
#include "command/command_template.hpp"
#include "command/supervise.hpp"
#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::command {
namespace {

constexpr std::string_view line_id_prefix = "line-";

/// A command's environment: some variables of its own, and then this process's others, less those to hide.
class Environment {
public:
    /// `own` holds "NAME=value".
    Environment(std::vector<std::string> own, bool (*hides)(std::string_view variable))
        : own_(std::move(own)) {
        for (std::string& variable : own_) {
            all_.push_back(variable.data());
        }
        for (char** inherited = environ; *inherited != nullptr; ++inherited) {
            const std::string_view variable = *inherited;
            const auto replaces = [&](std::string_view other) {
                return variable.starts_with(other.substr(0, other.find('=') + 1));
            };
            if (!hides(variable) && std::ranges::none_of(own_, replaces)) {
                all_.push_back(*inherited);
            }
        }
        all_.push_back(nullptr);
    }

    [[nodiscard]] char* const* get() const { return all_.data(); }

private:
    std::vector<std::string> own_;
    std::vector<char*> all_;
};

bool leads_to_store(std::string_view variable) {
    return variable.starts_with("HOLDFAST_STORE");
}

bool may_hold_store_password(std::string_view variable) {
    return leads_to_store(variable) && variable.find("://") != std::string_view::npos &&
           variable.find_first_of("@?") != std::string_view::npos;
}

std::vector<std::string> variables_of(const Job& job, const ControlSocket& control) {
    return {"HOLDFAST_JOB_ID=" + job.id(),
            "HOLDFAST_JOB_NAME=" + job.name(),
            fmt::format("HOLDFAST_ATTEMPT={}", job.attempt()),
            "HOLDFAST_TENANT=" + job.options().tenant,
            "HOLDFAST_CORRELATION_ID=" + job.options().trace.correlation_id,
            "TRACEPARENT=" + job.options().trace.parent,
            "TRACESTATE=" + job.options().trace.state,
            "HOLDFAST_CHECKPOINT=" + job.last_checkpoint().value_or(""),
            fmt::format("{}={}", control_variable, control.address())};
}

Error exit_error(int status, std::string_view output) {
    Error error = Error::transient("the command " + describe_status(status));
    if (WIFEXITED(status) && WEXITSTATUS(status) == EX_DATAERR) {
        error.kind = ErrorKind::permanent;
    } else if (WIFEXITED(status) && WEXITSTATUS(status) == EX_TEMPFAIL) {
        const std::string_view last_line = trim(output).substr(trim(output).rfind('\n') + 1);
        error.kind = ErrorKind::throttled;
        error.retry_after = parse_duration(fmt::format("{}s", last_line)).value_or(Duration{});
    }
    return error;
}

JobResult run_on_payload(Job& job, Launch launch, const ErrorSink& on_errors) {
    constexpr std::size_t errors_kept = 4096;
    const std::size_t limit = job.queue().client().max_payload_bytes();
    const ControlSocket control = HOLDFAST_TRY(ControlSocket::open());
    const Environment environment(variables_of(job, control), leads_to_store);
    launch.environment = environment.get();
    std::string output;
    std::string errors;
    const auto take_output = [&](std::string_view bytes) -> Result<> {
        if (output.append(bytes).size() > limit) {
            return fail(Error::permanent("the command's output is over the limit of " + format_size(limit)));
        }
        return {};
    };
    const auto take_errors = [&](std::string_view bytes) -> Result<> {
        on_errors(bytes, job.abort_token());
        errors += bytes;
        errors.erase(0, errors.size() - std::min(errors.size(), errors_kept));
        return {};
    };
    const auto status = run_supervised(
        job, std::move(launch),
        {.input = job.data(), .on_output = take_output, .on_errors = take_errors, .control = &control});
    if (status == 0) {
        return json_or_bytes(output);
    }
    Error error = status ? exit_error(*status, output) : status.error();
    if (!trim(errors).empty()) {
        error.message += fmt::format(": {}", trim(errors));
        // A timeout's reason leaves out the message of a mere `cancelled`.
        error.kind = job.stop_reason() == StopReason::timeout ? ErrorKind::transient : error.kind;
    }
    return fail(std::move(error));
}

JobResult run_on_line(Job& job, const std::vector<std::string>& words, const std::string& known_program,
                      const StoreFile& store) {
    const std::string line = HOLDFAST_TRY(bytes_from_json(job.data()));
    const auto number = parse_number<std::uint64_t>(job.id().substr(line_id_prefix.size()));
    static const Environment environment({}, may_hold_store_password);
    Launch launch{.arguments = fill_template(words, line, number.value()), .environment = environment.get()};
    launch.program =
        known_program.empty() ? HOLDFAST_TRY(find_program(launch.arguments.front())) : known_program;
    OutputWriter output(job, Stream::output, store);
    OutputWriter errors(job, Stream::errors, store);
    const auto status = run_supervised(job, std::move(launch),
                                       {.on_output = std::bind_front(&OutputWriter::write, &output),
                                        .on_errors = std::bind_front(&OutputWriter::write, &errors)});
    HOLDFAST_TRY(output.finish());
    HOLDFAST_TRY(errors.finish());
    if (status == 0) {
        return {};
    }
    return fail(status ? Error::transient(describe_status(*status)) : status.error());
}

}  // namespace

Result<PlainHandler> payload_handler(std::vector<std::string> command, ErrorSink on_errors) {
    Launch launch{.program = HOLDFAST_TRY(find_program(command.at(0)))};
    launch.arguments = std::move(command);
    return [launch, on_errors = std::move(on_errors)](Job& job) {
        return run_on_payload(job, launch, on_errors);
    };
}

std::string line_job_id(std::uint64_t number) {
    return fmt::format("{}{}", line_id_prefix, number);
}

Result<PlainHandler> line_handler(std::vector<std::string> command_template, StoreFile store) {
    const std::string& name = command_template.at(0);
    const std::string program = has_placeholder(name) ? "" : HOLDFAST_TRY(find_program(name));
    return [words = std::move(command_template), program, store = std::move(store)](Job& job) {
        return run_on_line(job, words, program, store);
    };
}

}  // namespace holdfast::command
