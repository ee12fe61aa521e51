#include "support/redis_server.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <stdexcept>

#include "core/file.hpp"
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

RedisServer::RedisServer(std::vector<std::string> settings, std::string program)
    : command_{std::move(program), "--bind", "127.0.0.1", "--save", "", "--dir", folder_.path()} {
    command_.insert(command_.end(), std::make_move_iterator(settings.begin()),
                    std::make_move_iterator(settings.end()));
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
               return !process_->running() || process_->out().find("Ready to accept") != std::string::npos;
           }) &&
           process_->running();
}

void RedisServer::restart() {
    if (!start()) {
        throw std::runtime_error("Redis did not start again: " + process_->out());
    }
}

}  // namespace holdfast::testing
