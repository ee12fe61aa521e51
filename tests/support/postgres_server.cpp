#include "support/postgres_server.hpp"

#include <unistd.h>

#include <csignal>
#include <stdexcept>

#include <fmt/core.h>

#include "core/random.hpp"
#include "core/text.hpp"
#include "support/eventually.hpp"
#include "support/redis_server.hpp"

namespace holdfast::testing {
namespace {

/// PostgreSQL will not run as root. SIGQUIT ends it at once, but lets it free its shared memory.
std::vector<std::string> postgres_command(std::string_view program,
                                          const std::vector<std::string>& arguments) {
    std::vector<std::string> command{"setpriv", "--pdeathsig=QUIT"};
    if (::geteuid() == 0) {
        command.insert(command.end(), {"--reuid=65534", "--regid=65534", "--clear-groups"});
    }
    command.push_back(fmt::format("{}/{}", HOLDFAST_POSTGRES_PROGRAMS, program));
    command.insert(command.end(), arguments.begin(), arguments.end());
    return command;
}

std::string output_of_success(const std::vector<std::string>& command) {
    const ProcessEnd end = run_process(command, {.folder = "/"});
    if (end.status != 0) {
        throw std::runtime_error(command.front() + " failed: " + end.err);
    }
    return end.out;
}

void hand_to_postgres(const TempFolder& folder) {
    if (::geteuid() == 0) {
        output_of_success({"chown", "-R", "65534:65534", folder.path()});
    }
}

/// An empty cluster, made once for each build folder and major version.
std::filesystem::path empty_cluster() {
    const std::filesystem::path programs = HOLDFAST_POSTGRES_PROGRAMS;
    std::filesystem::path kept =
        fmt::format("{}/empty-cluster-{}", HOLDFAST_BINARY_DIR, programs.parent_path().filename().string());
    if (!std::filesystem::exists(kept)) {
        const TempFolder scratch;
        hand_to_postgres(scratch);
        output_of_success(postgres_command("initdb", {"--no-sync", "--locale=C", "--encoding=UTF8",
                                                      "--username=postgres", scratch / "data"}));
        scratch.write("data/pg_hba.conf",
                      "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n");
        const std::filesystem::path copy = kept.string() + random_id();
        std::filesystem::copy(scratch / "data", copy, std::filesystem::copy_options::recursive);
        // Another test may have been quicker.
        std::error_code lost_race;
        std::filesystem::rename(copy, kept, lost_race);
        std::filesystem::remove_all(copy);
    }
    return kept;
}

std::vector<pid_t> children_of(pid_t parent) {
    std::vector<pid_t> children;
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
        const auto pid = parse_number<pid_t>(entry.path().filename().string());
        try {
            if (pid && process_status(*pid, "PPid") == parent) {
                children.push_back(*pid);
            }
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): that process has ended
        }
    }
    return children;
}

}  // namespace

PostgresServer::PostgresServer(std::vector<std::string> settings) : settings_(std::move(settings)) {
    settings_.insert(settings_.begin(),
                     {"listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off",
                      "shared_buffers=32MB", "dynamic_shared_memory_type=mmap"});
    std::filesystem::copy(empty_cluster(), folder_ / "data", std::filesystem::copy_options::recursive);
    hand_to_postgres(folder_);
    // Another test may take the port first.
    for (int tries = 0; tries < 5; ++tries) {
        port_ = free_port();
        if (try_start()) {
            return;
        }
    }
    throw std::runtime_error("PostgreSQL did not start: " + process_->err());
}

PostgresServer::~PostgresServer() {
    try {
        if (process_) {
            thaw();
            process_->signal(SIGQUIT);
            process_->wait();
        }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the process is killed next
    }
}

std::string PostgresServer::url_at(int port) {
    return fmt::format("postgresql://postgres@127.0.0.1:{}/postgres?sslmode=disable&gssencmode=disable",
                       port);
}

std::string PostgresServer::psql(const std::string& sql) const {
    return std::string(trim(output_of_success(postgres_command("psql", {"-XqAt", "-c", sql, url()}))));
}

bool PostgresServer::try_start() {
    std::vector<std::string> arguments{"-D", folder_ / "data", "-p", std::to_string(port_)};
    for (const std::string& setting : settings_) {
        arguments.insert(arguments.end(), {"-c", setting});
    }
    process_.emplace(postgres_command("postgres", arguments), ProcessOptions{.folder = "/"});
    return eventually([&] {
               return !process_->running() ||
                      process_->err().find("ready to accept connections") != std::string::npos;
           }) &&
           process_->running();
}

void PostgresServer::start() {
    // It refuses while a process that was killed still has the old shared memory.
    if (!eventually([&] { return try_start(); })) {
        throw std::runtime_error("PostgreSQL did not start again: " + process_->err());
    }
}

void PostgresServer::signal_all(int number) const {
    // Each child leads a group of its own. A postmaster that is stopped starts no more of them.
    process_->signal(SIGSTOP);
    for (const pid_t child : children_of(process_->pid())) {
        ::kill(child, number);
    }
    process_->signal(number);
}

void PostgresServer::kill() {
    signal_all(SIGKILL);
    process_.reset();
}

void PostgresServer::freeze() const {
    signal_all(SIGSTOP);
}

void PostgresServer::thaw() const {
    signal_all(SIGCONT);
}

}  // namespace holdfast::testing
