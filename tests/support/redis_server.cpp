#include "support/redis_server.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <stdexcept>

#include "core/file.hpp"
#include "store/redis/connection.hpp"
#include "support/eventually.hpp"

namespace holdfast::testing {

int free_port() {
    const FileDescriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    sockaddr_in address{
        .sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    if (!socket || ::bind(socket.get(), generic, size) != 0 ||
        ::getsockname(socket.get(), generic, &size) != 0) {
        throw std::runtime_error("cannot find a free port");
    }
    return ntohs(address.sin_port);
}

std::optional<std::string> valkey_program() {
    const std::string path = HOLDFAST_SOURCE_DIR "/build/programs/valkey-server";
    return std::filesystem::exists(path) ? std::optional(path) : std::nullopt;
}

RedisServer::RedisServer(std::vector<std::string> settings, std::string program)
    : command_(std::move(settings)) {
    // A sentinel's file must come first.
    command_.insert(command_.begin(), std::move(program));
    command_.insert(command_.end(), {"--bind", "127.0.0.1", "--dir", folder_.path()});
    if (std::ranges::find(command_, "--sentinel") == command_.end()) {
        command_.insert(command_.end(), {"--save", ""});
    }
    // Another test may take the port first.
    for (int tries = 0; tries < 5; ++tries) {
        port_ = free_port();
        if (start()) {
            return;
        }
    }
    throw std::runtime_error("Redis did not start: " + process_->out() + process_->err());
}

bool RedisServer::start() {
    std::vector<std::string> command = command_;
    command.insert(command.end(), {"--port", std::to_string(port_)});
    process_.emplace(command);
    return eventually([&] {
               return !process_->running() || process_->out().find("Ready to accept") != std::string::npos ||
                      process_->out().find("+monitor") != std::string::npos;
           }) &&
           process_->running();
}

detail::redis::Reply RedisServer::call(std::initializer_list<std::string_view> words) const {
    constexpr std::chrono::seconds patience{30};
    detail::redis::Connection connection({.host = "127.0.0.1", .port = static_cast<std::uint16_t>(port_)}, {},
                                         patience, {});
    connection.send(detail::redis::Words(words).command(), patience, {});
    detail::redis::Reply reply = connection.receive(patience, {});
    if (reply.error()) {
        throw std::runtime_error(std::string(*reply.error()));
    }
    return reply;
}

std::string RedisServer::info(std::string_view name) const {
    const std::string all(call({"INFO", "everything"}).text());
    const auto start = all.find("\n" + std::string(name) + ":");
    return start == std::string::npos
               ? ""
               : all.substr(start + name.size() + 2, all.find('\r', start) - start - name.size() - 2);
}

void RedisServer::restart(const std::vector<std::string>& settings) {
    command_.insert(command_.end(), settings.begin(), settings.end());
    if (!start()) {
        throw std::runtime_error("Redis did not start again: " + process_->out());
    }
}

}  // namespace holdfast::testing
