#include "soak/cast.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <fmt/core.h>

#include <holdfast/core/units.hpp>

#include "core/text.hpp"
#include "support/eventually.hpp"

namespace holdfast::testing {

Cast::Cast(const Soak& soak) : lease_(soak.lease), socket_(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)) {
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    (folder / "history").copy(static_cast<char*>(address.sun_path), sizeof address.sun_path - 1);
    if (::bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
        throw BadResult(system_error("cannot listen for the history", errno));
    }
    step_clock(0);
    if (soak.on_redis) {
        // Redis keeps the time itself, so its clock is the one to step.
        const std::string script = folder / "redis";
        folder.write(
            "redis",
            fmt::format("#!/bin/sh\nLD_PRELOAD='{}' HOLDFAST_SOAK_CLOCK='{}' exec redis-server \"$@\"\n",
                        HOLDFAST_STEPPED_TIME, folder / "clock"));
        std::filesystem::permissions(script, std::filesystem::perms::owner_all);
        redis.emplace(std::vector<std::string>{"--appendonly", "yes", "--appendfsync", "always"}, script);
        proxy = ops::ChaosProxy::start(
                    {.upstream = fmt::format("tcp://127.0.0.1:{}", redis->port()), .seed = soak.seed})
                    .value();
    }
    listener_ = std::thread([this] { listen(); });
    for (std::size_t actor = 0; actor < size; ++actor) {
        restart(actor);
    }
}

Cast::~Cast() {
    ::shutdown(socket_.get(), SHUT_RD);
    if (listener_.joinable()) {
        listener_.join();
    }
}

void Cast::listen() {
    std::array<char, 256> line{};
    for (ssize_t size_read = 0; (size_read = ::recv(socket_.get(), line.data(), line.size(), 0)) > 0;) {
        const std::string_view text(line.data(), static_cast<std::size_t>(size_read));
        const Lock lock(mutex_);
        history_.record(text);
        if (!text.starts_with("receipt")) {
            ++lines_[std::string(split(text, ' ').at(1))];
        }
    }
}

std::size_t Cast::lines_of(const std::string& actor) {
    const Lock lock(mutex_);
    return lines_[actor];
}

std::string Cast::store_url() const {
    return redis ? redis->url() : folder / "store.db";
}

void Cast::restart(std::size_t actor) {
    Member& member = actors_.at(actor);
    member.process.reset();
    member.name = fmt::format("a{}", ++started_);
    member.process.emplace(std::vector<std::string>{
        std::string(HOLDFAST_BINARY_DIR) + "/bin/soak-actor", actor == 0 ? "produce" : "work", member.name,
        proxy ? fmt::format("redis://127.0.0.1:{}", proxy->port()) : store_url(), folder.path(),
        format_duration(lease_)});
    std::ignore = eventually([&] { return lines_of(member.name) > 0 || !member.process->running(); });
}

void Cast::excuse(std::size_t actor) {
    const Lock lock(mutex_);
    history_.excuse(actors_.at(actor).name, soak_concurrency);
}

void Cast::step_clock(long seconds) const {
    const FileDescriptor file(::open((folder / "clock").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    check(write_all(file.get(), {reinterpret_cast<const char*>(&seconds), sizeof seconds}));
}

void Cast::await_progress() {
    for (Member& member : actors_) {
        const std::size_t before = lines_of(member.name);
        if (!eventually([&] { return lines_of(member.name) > before + 10 || !member.process->running(); }) ||
            !member.process->running()) {
            throw std::runtime_error(
                fmt::format("{} has ended or stands still: {}", member.name, member.process->err()));
        }
    }
}

History::Verdict Cast::judge() {
    ::shutdown(socket_.get(), SHUT_RD);
    listener_.join();
    const Lock lock(mutex_);
    return history_.judge();
}

}  // namespace holdfast::testing
