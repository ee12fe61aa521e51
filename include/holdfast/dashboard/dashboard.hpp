#pragma once

#include <memory>
#include <string>

#include <holdfast/jobs/client.hpp>

namespace holdfast {

struct DashboardOptions {
    /// HOST:PORT. Port 0 picks a free one. There is no TLS, so leave loopback only behind a proxy that adds
    /// it.
    std::string listen = "127.0.0.1:7411";
    /// What every call of the API must present: 16 to 512 visible ASCII characters. By default one is made.
    std::string token{};
    /// Where users reach it through a proxy or by a name, such as "https://ops.example.com/jobs/".
    std::string public_url{};
    /// Refuse every change.
    bool read_only = false;
    /// How often it reads the queues' counts for its charts.
    Duration sample_interval = std::chrono::seconds{1};
};

/// Serves the dashboard's pages and JSON API for one store, on threads of its own, until it is destroyed.
class Dashboard {
public:
    [[nodiscard]] static Result<Dashboard> start(Client client, const DashboardOptions& options = {});
    Dashboard(Dashboard&& other) noexcept;
    Dashboard& operator=(Dashboard&& other) noexcept;
    /// Waits for calls to the store that are under way, which the client's timeout bounds.
    ~Dashboard();

    /// The public URL, or else the address that it listens on. It ends in a slash.
    [[nodiscard]] std::string url() const;
    [[nodiscard]] const std::string& token() const;
    /// A link that signs in. The token is in its fragment, which browsers send to no server.
    [[nodiscard]] std::string sign_in_url() const;
    [[nodiscard]] std::uint16_t port() const;

private:
    struct State;
    explicit Dashboard(std::unique_ptr<State> state);
    std::unique_ptr<State> state_;
};

}  // namespace holdfast
