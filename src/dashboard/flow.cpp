// A flow as a tree, with what holds it up first.

#include <algorithm>
#include <deque>
#include <map>

#include "core/try.hpp"
#include "dashboard/call.hpp"
#include "dashboard/words.hpp"
#include "jobs/store.hpp"

namespace holdfast::dashboard {
namespace {

/// The first letter of a cursor says whether the walk is among the children that the parent still needs,
/// which come first, or among the rest. The store's own cursor follows.
constexpr char among_pending = 'p';
constexpr char among_finished = 'f';

struct FlowNode {  // NOLINT(misc-no-recursion): a tree
    JobRef job{};
    Child::Outcome outcome = Child::Outcome::pending;
    /// None if the job has been removed.
    std::optional<JobRecord> record{};
    std::vector<FlowNode> children{};
    /// Where its children go on; none once all are here.
    std::optional<std::string> next = std::string(1, among_pending);

    /// Lower for a child that is more likely to be what its parent waits for.
    [[nodiscard]] std::ptrdiff_t urgency() const {
        constexpr std::array order{JobState::failed, JobState::waiting_children, JobState::active,
                                   JobState::delayed, JobState::waiting};
        return outcome == Child::Outcome::pending && record
                   ? std::ranges::find(order, record->state) - order.begin()
                   : std::ssize(order) + (outcome == Child::Outcome::completed ? 1 : 0);
    }
};

Result<> add_children(detail::Store& store, FlowNode& parent, std::vector<Child> children) {
    std::map<std::string, std::vector<Child>> by_queue;
    for (Child& child : children) {
        by_queue[child.job.queue].push_back(std::move(child));
    }
    for (auto& [queue, some] : by_queue) {
        std::vector<std::string> ids(some.size());
        std::ranges::transform(some, ids.begin(), [](const Child& child) { return child.job.id; });
        auto records = HOLDFAST_TRY(store.get(queue, ids, true));
        for (std::size_t index = 0; index < some.size(); ++index) {
            parent.children.push_back({.job = std::move(some[index].job),
                                       .outcome = some[index].outcome,
                                       .record = std::move(records[index])});
        }
    }
    return {};
}

Result<> read_children(const Call& call, FlowNode& node) {
    constexpr std::size_t enough = 1000;
    detail::Store& store = call.client.store();
    do {
        const bool pending = node.next->front() == among_pending;
        detail::ChildPage page = HOLDFAST_TRY(store.children(node.job, pending, node.next->substr(1)));
        std::erase_if(page.children, [&](const Child& child) {
            return (child.outcome == Child::Outcome::pending) != pending;
        });
        HOLDFAST_TRY(add_children(store, node, std::move(page.children)));
        if (!page.next.empty()) {
            node.next = node.next->front() + page.next;
        } else {
            node.next = pending ? std::optional(std::string(1, among_finished)) : std::nullopt;
        }
    } while (node.next && node.children.size() < enough && !call.budget.expired());
    std::ranges::sort(node.children, {}, [](const FlowNode& child) {
        return std::tuple(child.urgency(), child.job.id.size(), std::string_view(child.job.id));
    });
    return {};
}

/// The highest ancestor that has not been removed.
Result<FlowNode> root_of(const Call& call, FlowNode node) {
    for (int steps = 0; node.record->parent && steps < 256; ++steps) {
        const JobRef parent = *node.record->parent;
        auto records = HOLDFAST_TRY(call.client.store().get(parent.queue, {&parent.id, 1}, true));
        if (!records.front()) {
            break;
        }
        node = {.job = parent, .record = std::move(records.front())};
    }
    return node;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as it was read
std::string node_json(const FlowNode& node, bool is_child) {
    JsonLine line;
    line.text("queue", node.job.queue).text("id", node.job.id);
    if (const auto& job = node.record) {
        line.text("name", job->name).text("state", to_string(job->state));
        line.text("error", job->error ? std::optional(beginning(*job->error, preview_bytes)) : std::nullopt);
    }
    const bool needed = is_child && node.outcome == Child::Outcome::pending;
    line.flag("needed", needed)
        .flag("blocks", needed && node.record && node.record->state == JobState::failed);
    std::vector<std::string> children;
    children.reserve(node.children.size());
    for (const FlowNode& child : node.children) {
        children.push_back(node_json(child, true));
    }
    return line.list("children", children).text("next", node.next).str();
}

}  // namespace

Answer get_flow(const Call& call) {
    constexpr std::size_t most_nodes = 3000;
    constexpr int deepest = 30;
    const Queue queue = HOLDFAST_TRY(call.queue());
    FlowNode top{.job = {.queue = queue.name(), .id = HOLDFAST_TRY(call.given.text("id"))}};
    top.record = HOLDFAST_TRY(queue.get(top.job.id));
    if (HOLDFAST_TRY(call.given.flag("root"))) {
        top = HOLDFAST_TRY(root_of(call, std::move(top)));
    }
    top.next = call.given.find("after").value_or(*top.next);
    if (!top.next->starts_with(among_pending) && !top.next->starts_with(among_finished)) {
        return fail(Error::invalid_input("'after' is not the 'next' of a job in a flow"));
    }

    // Parents that wait are opened before the rest, since what blocks the flow is under one of them.
    std::deque<std::pair<FlowNode*, int>> unopened{{&top, 0}};
    std::size_t nodes = 0;
    do {
        const auto [node, depth] = unopened.front();
        unopened.pop_front();
        HOLDFAST_TRY(read_children(call, *node));
        nodes += node->children.size();
        for (FlowNode& child : node->children) {
            if (!child.record) {
                child.next.reset();
            } else if (depth < deepest) {
                unopened.emplace(
                    child.record->state == JobState::waiting_children ? unopened.begin() : unopened.end(),
                    &child, depth + 1);
            }
        }
    } while (!unopened.empty() && nodes < most_nodes && !call.budget.expired());
    return JsonLine().json("flow", node_json(top, false));
}

}  // namespace holdfast::dashboard
