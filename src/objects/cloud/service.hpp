#pragma once

#include <atomic>

#include <pugixml.hpp>

#include <holdfast/http/client.hpp>
#include <holdfast/objects/store.hpp>

#include "objects/stores.hpp"

namespace holdfast::objects {

/// One request to a bucket or container.
struct Call {
    std::string method = "GET";
    /// Below the root. Without one, the request is for the bucket.
    std::optional<std::string> key{};
    /// Percent-encoded already.
    std::string query{};
    http::Headers headers{};
    /// A document to send, or else an object's bytes.
    std::string_view body{};
    const Payload* payload = nullptr;
    /// For an object's bytes: a check of a 2xx reply's head, and where its body goes.
    std::function<Result<>(const http::Response&)> on_head{};
    std::function<Result<>(std::string_view)> sink{};
    /// Whether it makes something appear, so that a lost reply is an unknown outcome.
    bool creates = false;
    /// How many bytes `sink` is to get.
    std::uint64_t sink_bytes = 0;
};

struct Reply {
    http::Response response{};
    /// The service's name for its refusal, and its words. A 2xx reply may be a refusal too.
    std::string code{};
    std::string message{};

    [[nodiscard]] bool ok() const { return response.ok() && code.empty(); }
    /// Empty if it is not there.
    [[nodiscard]] std::string_view header(std::string_view name) const {
        return http::find_header(response.headers, name).value_or("");
    }
};

[[nodiscard]] Reply reply_of(http::Response response);

/// A reply's body as XML.
class Document {
public:
    /// Unless the whole body is one element called `root`, it fails with `transient`.
    [[nodiscard]] static Result<Document> parse(std::string_view body, const char* root);
    [[nodiscard]] pugi::xml_node root() const { return document_.document_element(); }

private:
    pugi::xml_document document_;
};

/// libcurl allocates its buffers anew for each request. Large ones save system calls on a long body, and cost
/// more than they save on a short one.
struct Clients {
    [[nodiscard]] static Result<Clients> create(const std::string& ca_file);

    http::Client for_short;
    http::Client for_long;
};

/// What S3 and Azure have in common over HTTP: sending, the server's clock, and the meaning of a status.
/// Thread-safe.
class Service {
public:
    Service(const Service&) = delete;
    Service& operator=(const Service&) = delete;
    virtual ~Service() = default;

    /// Any reply. A request is sent again only if it was refused for its region, time or credential, and
    /// that has been put right.
    [[nodiscard]] Result<Reply> exchange(const Call& call, const Control& control);
    /// As `exchange`, but a refusal is an error.
    [[nodiscard]] Result<Reply> send(const Call& call, const Control& control);
    /// `reply`, unless it is a refusal of `call`.
    [[nodiscard]] Result<Reply> accepted(const Call& call, Reply reply) const;

    [[nodiscard]] const CloudRoot& root() const { return root_; }
    [[nodiscard]] std::string url_of(const Call& call) const;
    /// Our time, corrected if the server has refused it.
    [[nodiscard]] WallTime now() const { return clock_.wall() + clock_offset(); }
    /// The server's time less ours, to within a second, by this reply.
    [[nodiscard]] std::optional<Duration> clock_offset_of(const Reply& reply) const;

protected:
    Service(Clients clients, CloudRoot root, const Clock& clock)
        : clients_(std::move(clients)), root_(std::move(root)), clock_(clock) {}

    [[nodiscard]] Duration clock_offset() const { return clock_offset_; }

private:
    /// With no slash at its end.
    [[nodiscard]] virtual std::string bucket_url() const = 0;
    /// Gives the request its URL and credential. Returns the region that it was signed for, if any.
    [[nodiscard]] virtual Result<std::string> address(const Call& call, http::Request& request) const = 0;
    /// Learns from a refusal. True if the request could now succeed.
    [[nodiscard]] virtual bool adapt(const http::Request& sent, const std::string& region,
                                     const Reply& reply) = 0;
    /// The meaning of one of the service's own codes, where the status does not give it.
    [[nodiscard]] virtual std::optional<Fault> fault_of_code(const Reply& reply) const = 0;

    [[nodiscard]] Result<Reply> send_once(const Call& call, http::Request& request,
                                          const Control& control) const;
    [[nodiscard]] bool correct_clock(const Reply& reply, Duration used);

    Clients clients_;
    const CloudRoot root_;
    const Clock& clock_;
    std::atomic<Duration> clock_offset_{};
};

/// The fault that a table gives for a code.
[[nodiscard]] std::optional<Fault> fault_in(std::span<const std::pair<std::string_view, Fault>> table,
                                            std::string_view code);

}  // namespace holdfast::objects
