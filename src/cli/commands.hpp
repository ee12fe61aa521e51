#pragma once

#include "cli/arguments.hpp"
#include "cli/store_options.hpp"

namespace holdfast::cli {

/// What the commands share.
struct Program {
    Command root;
    StoreOptions& store;
    /// The words after "--", for a command that runs another.
    const std::vector<std::string>& command;

    /// Adds a command that takes the store's options.
    [[nodiscard]] Command add(const std::string& name, const std::string& summary) const {
        const Command added = root.subcommand(name, summary);
        store.describe(added);
        return added;
    }
};

/// What most commands' arguments start from.
struct QueueArguments {
    explicit QueueArguments(const Program& program) : store(program.store) {}

    /// Adds the argument QUEUE, and --json.
    const Command& describe(const Command& command) {
        return command.argument("QUEUE", "The queue's name", into(queue)).flag("--json", "Print JSON", json);
    }

    const StoreOptions& store;
    std::string queue;
    bool json = false;
};

void describe_run(const Program& program);
void describe_add(const Program& program);
void describe_work(const Program& program);
/// And `progress`.
void describe_checkpoint(const Program& program);
void describe_status(const Program& program);
void describe_jobs(const Program& program);
void describe_show(const Program& program);
void describe_events(const Program& program);
/// `retry`, `cancel` and `remove`.
void describe_operations(const Program& program);
void describe_clean(const Program& program);
/// And `resume`.
void describe_pause(const Program& program);
void describe_limit(const Program& program);
void describe_schedule(const Program& program);
void describe_cursor(const Program& program);
void describe_doctor(const Program& program);
void describe_control(const Program& program);
void describe_workers(const Program& program);
void describe_generate(const Program& program);
void describe_chaos(const Program& program);
void describe_tenant(const Program& program);
/// And `verify` and `transfers`.
void describe_copy(const Program& program);
void describe_relay(const Program& program);
/// And `migrate`.
void describe_outbox(const Program& program);
void describe_keys(const Program& program);
void describe_incidents(const Program& program);
void describe_kafka(const Program& program);
void describe_serve(const Program& program);

}  // namespace holdfast::cli
