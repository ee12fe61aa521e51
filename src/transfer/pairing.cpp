#include "transfer/pairing.hpp"

#include <algorithm>

#include <holdfast/jobs/limits.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "transfer/selection.hpp"

namespace holdfast::transfer {
namespace {

/// Azure lists in the order of UTF-16, which differs from that of bytes for characters from U+E000 on.
bool sorts_alike_everywhere(std::string_view key) {
    return std::ranges::none_of(key, [](char byte) { return static_cast<unsigned char>(byte) >= 0xEE; });
}

bool ends_before(const objects::Page& page, const std::string& key) {
    return page.next && (page.objects.empty() || page.objects.back().key < key);
}

Result<objects::Page> list_side(Caller& caller, Side& side, const std::string& position) {
    auto page = caller.with_attempts([&] {
        return caller.call(
            side,
            [&](const objects::Control& control) { return side.store.list({.position = position}, control); },
            Caller::Load::chunk);
    });
    if (!page && &side == &caller.context().destination && position.empty() &&
        objects::fault_of(page.error()) == objects::Fault::vanished) {
        return objects::Page{};
    }
    return page.map_error([&](const Error& error) { return error.within("cannot list the " + side.role); });
}

}  // namespace

Pairing::Pairing(Caller& caller, Bookmark bookmark)
    : caller_(caller), context_(caller.context()), bookmark_(std::move(bookmark)) {}

std::string Pairing::next_destination_position() const {
    return destination_page_ ? *destination_page_->next : bookmark_.destination;
}

void Pairing::list_destination_ahead() {
    if (!ahead_.valid() &&
        (!destination_page_ || ends_before(*destination_page_, bookmark_.last_key + '\0'))) {
        ahead_ = std::async(std::launch::async, [this, position = next_destination_position()] {
            Caller caller(context_, "", stop_ahead_.get_token());
            return list_side(caller, context_.destination, position);
        });
    }
}

std::vector<Task> Pairing::next_named() {
    const std::string& whole = *context_.options.selection.files_from;
    std::string_view list = whole;
    list.remove_prefix(parse_number<std::size_t>(bookmark_.source).value_or(0));
    std::vector<Task> tasks;
    while (!list.empty() && tasks.size() < limits::jobs_per_commit) {
        if (const std::string_view key = take_key(list);
            !key.empty() && selects(context_.options.selection, key)) {
            tasks.push_back({.key = std::string(key), .named = true});
        }
    }
    bookmark_ = {.source = std::to_string(whole.size() - list.size()), .done = list.empty()};
    return tasks;
}

Result<std::vector<Task>> Pairing::next() {
    const Selection& selection = context_.options.selection;
    std::vector<Task> tasks;
    if (!context_.is_tree()) {
        bookmark_.done = true;
        if (selects(selection, context_.route.source.key)) {
            tasks.push_back({.key = context_.route.source.key, .named = true});
        }
        return tasks;
    }
    if (selection.files_from) {
        return next_named();
    }
    list_destination_ahead();
    objects::Page page = HOLDFAST_TRY(list_side(caller_, context_.source, bookmark_.source));
    for (objects::Object& object : page.objects) {
        // Azure's hierarchical namespace lists a folder without its slash.
        if (object.kind == objects::ObjectKind::folder && !object.key.empty() && !object.key.ends_with('/')) {
            object.key += '/';
        }
        // An empty key is the marker of the root folder itself.
        if (!object.key.empty() &&
            (object.kind == objects::ObjectKind::closed ? !excludes(selection, object.key)
                                                        : selects(selection, object.key))) {
            tasks.push_back({.key = object.key, .source = std::move(object)});
        }
    }
    // Where the destination holds far more than the source, asking for each object is quicker.
    std::size_t pages_left = 4 + (tasks.size() / 50);
    for (Task& task : tasks) {
        HOLDFAST_TRY(find_destination(task, pages_left));
    }
    bookmark_.source = page.next.value_or("");
    bookmark_.done = !page.next;
    return tasks;
}

Result<> Pairing::find_destination(Task& task, std::size_t& pages_left) {
    while (!destination_page_ || ends_before(*destination_page_, task.key)) {
        if (pages_left == 0) {
            return {};
        }
        --pages_left;
        bookmark_.destination = next_destination_position();
        destination_page_ = HOLDFAST_TRY(
            ahead_.valid() ? ahead_.get() : list_side(caller_, context_.destination, bookmark_.destination));
    }
    const std::vector<objects::Object>& held = destination_page_->objects;
    if (const auto found = std::ranges::lower_bound(held, task.key, {}, &objects::Object::key);
        found != held.end() && found->key == task.key) {
        task.destination = *found;
    }
    const bool in_order = task.key > bookmark_.last_key;
    // Folders on disk are not listed.
    task.looked = task.destination || (in_order && sorts_alike_everywhere(task.key) &&
                                       task.source->kind != objects::ObjectKind::folder);
    bookmark_.last_key = in_order ? task.key : bookmark_.last_key;
    return {};
}

}  // namespace holdfast::transfer
