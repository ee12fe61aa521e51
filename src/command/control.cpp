#include "command/control.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <holdfast/jobs/limits.hpp>

#include "core/random.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "jobs/names.hpp"

// A request is one packet: the verb, then the value. The reply is one packet: '+', or '-' and a message.

namespace holdfast::command {
namespace {

/// Calls bind or connect on a name that begins with '@'.
int reach(decltype(&::connect) call, int socket, std::string_view name) {
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    const std::size_t length = name.copy(address.sun_path, sizeof address.sun_path);
    address.sun_path[0] = '\0';
    return call(socket, reinterpret_cast<const sockaddr*>(&address),
                static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + length));
}

/// Empty if the other side has gone.
std::string receive_packet(int socket) {
    // A value one byte over the limit is enough to be refused.
    std::string packet(limits::text_bytes + 2, '\0');
    ssize_t count = 0;
    do {
        count = ::recv(socket, packet.data(), packet.size(), 0);
    } while (count < 0 && errno == EINTR);
    packet.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    return packet;
}

bool send_packet(int socket, const std::string& packet) {
    return ::send(socket, packet.data(), packet.size(), MSG_NOSIGNAL) >= 0;
}

}  // namespace

Result<ControlSocket> ControlSocket::open() {
    ControlSocket control;
    control.address_ = "@holdfast-" + random_id();
    control.listener_ = FileDescriptor(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (!control.listener_ || reach(::bind, control.descriptor(), control.address_) != 0 ||
        ::listen(control.descriptor(), SOMAXCONN) != 0) {
        return fail(Error::refused(system_error("cannot make the job's control socket", errno).message));
    }
    return control;
}

void ControlSocket::answer_one(const Serve& serve) const {
    const FileDescriptor caller(::accept4(descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
    ucred peer{};
    socklen_t size = sizeof peer;
    if (!caller || ::getsockopt(caller.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
        return;
    }
    if (peer.uid != ::geteuid() && peer.uid != 0) {
        send_packet(caller.get(), "-the job's worker belongs to another user");
        return;
    }
    const timeval patience{.tv_sec = 5, .tv_usec = 0};
    ::setsockopt(caller.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (const std::string request = receive_packet(caller.get()); !request.empty()) {
        const Result<> outcome = serve(static_cast<ControlVerb>(request.front()), request.substr(1));
        send_packet(caller.get(), outcome ? "+" : "-" + outcome.error().message);
    }
}

Result<> call_worker(ControlVerb verb, std::string_view value) {
    const auto address = environment_variable(control_variable);
    if (!address) {
        return fail(Error::invalid_input(
            "only a job's command under `holdfast work` can call this: HOLDFAST_CONTROL is not set"));
    }
    HOLDFAST_TRY(detail::validate_text("the value", value));
    const FileDescriptor socket(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
    const bool connected = socket && reach(::connect, socket.get(), *address) == 0;
    if (connected) {
        send_packet(socket.get(), static_cast<char>(verb) + std::string(value));
    }
    const std::string reply = connected ? receive_packet(socket.get()) : "";
    if (reply == "+") {
        return {};
    }
    return fail(Error::permanent(reply.empty() ? "the job is no longer this command's" : reply.substr(1)));
}

}  // namespace holdfast::command
