#pragma once

#include <memory>
#include <string>
#include <vector>

#include <holdfast/jobs/client.hpp>

namespace holdfast::testing {

/// A new, empty store of one kind. The same tests run on every kind.
class Backend {
public:
    Backend() = default;
    Backend(const Backend&) = delete;
    Backend& operator=(const Backend&) = delete;
    virtual ~Backend() = default;

    [[nodiscard]] virtual std::string url() const = 0;
    /// Whether it knows that a session is dead before its leases expire.
    [[nodiscard]] virtual bool sees_dead_sessions() const = 0;

    [[nodiscard]] Client open(const ClientOptions& options = {}) const {
        return Client::open(url(), options).value();
    }
    /// A client for which time moves only by `advance` and `step_clock`.
    [[nodiscard]] Client open_on_manual_clock(ClientOptions options = {}) const {
        options.clock = &clock_;
        return open(options);
    }

    virtual void advance(Duration time) { clock_.advance(time); }
    void step_clock(Duration offset) { clock_.step(offset); }
    [[nodiscard]] WallTime now() const { return clock_.wall(); }

private:
    ManualClock clock_;
};

/// It leaves out Valkey if that cannot be had on this machine, which a test of its own reports.
[[nodiscard]] std::vector<std::string> backend_names();

[[nodiscard]] std::unique_ptr<Backend> make_backend(const std::string& name);

}  // namespace holdfast::testing
