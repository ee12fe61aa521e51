#pragma once

#include <future>

#include "core/wait.hpp"
#include "transfer/caller.hpp"
#include "transfer/records.hpp"

namespace holdfast::transfer {

/// Walks the source's listing a page at a time, with the destination's beside it.
class Pairing {
public:
    Pairing(Caller& caller, Bookmark bookmark);
    Pairing(const Pairing&) = delete;
    Pairing& operator=(const Pairing&) = delete;
    ~Pairing() { stop_ahead_.request_stop(); }

    [[nodiscard]] const Bookmark& bookmark() const { return bookmark_; }
    /// Up to 1,000 of the selected objects, and perhaps none. After an error it must not be used again.
    [[nodiscard]] Result<std::vector<Task>> next();

private:
    [[nodiscard]] std::vector<Task> next_named();
    [[nodiscard]] std::string next_destination_position() const;
    void list_destination_ahead();
    [[nodiscard]] Result<> find_destination(Task& task, std::size_t& pages_left);

    Caller& caller_;
    Context& context_;
    Bookmark bookmark_;
    std::optional<objects::Page> destination_page_;
    std::stop_source stop_ahead_;
    const std::stop_callback<ForwardStop> on_stop_{caller_.stop(), ForwardStop{stop_ahead_}};
    /// The destination's next page, if it has been asked for.
    std::future<Result<objects::Page>> ahead_;
};

}  // namespace holdfast::transfer
