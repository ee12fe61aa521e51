#pragma once

#include "transfer/caller.hpp"
#include "transfer/records.hpp"

namespace holdfast::transfer {

/// Walks the source's listing a page at a time, with the destination's beside it.
class Pairing {
public:
    Pairing(Caller& caller, Bookmark bookmark);

    [[nodiscard]] const Bookmark& bookmark() const { return bookmark_; }
    /// Up to 1,000 of the selected objects, and perhaps none. After an error it must not be used again.
    [[nodiscard]] Result<std::vector<Task>> next();

private:
    [[nodiscard]] std::vector<Task> next_named();
    [[nodiscard]] Result<objects::Page> list(Side& side, const std::string& position);
    [[nodiscard]] Result<> find_destination(Task& task, std::size_t& pages_left);

    Caller& caller_;
    Context& context_;
    Bookmark bookmark_;
    std::optional<objects::Page> destination_page_;
};

}  // namespace holdfast::transfer
