#pragma once

#include <cstdio>

#include <fmt/core.h>

#include <holdfast/http/server.hpp>

/// Prints "MICROSECONDS STATUS RETRY-AFTER TARGET" as a reply begins, be it the service's or an injected
/// fault's. The time is the request's arrival, since 1970.
class LoggedExchange final : public holdfast::http::Exchange {
public:
    explicit LoggedExchange(Exchange& inner) : inner_(inner) {}

    holdfast::Result<> begin(int status, const holdfast::http::Headers& headers,
                             std::optional<std::uint64_t> size) override {
        fmt::print("{} {} {} {}\n", arrived_.time_since_epoch() / std::chrono::microseconds{1}, status,
                   holdfast::http::find_header(headers, "Retry-After").value_or("0"), request().target);
        std::fflush(stdout);
        return inner_.begin(status, headers, size);
    }

    [[nodiscard]] const holdfast::http::Incoming& request() const override { return inner_.request(); }
    holdfast::Result<std::size_t> read(std::span<char> buffer) override { return inner_.read(buffer); }
    holdfast::Result<> write(std::string_view bytes) override { return inner_.write(bytes); }
    bool pause(holdfast::Duration time) override { return inner_.pause(time); }
    void abort() override { inner_.abort(); }

private:
    Exchange& inner_;
    std::chrono::system_clock::time_point arrived_ = std::chrono::system_clock::now();
};
