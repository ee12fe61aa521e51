#include "store/sqlite/flows.hpp"

#include <fmt/core.h>

#include "jobs/options_json.hpp"
#include "jobs/store.hpp"
#include "store/sqlite/runs.hpp"

namespace holdfast::detail::sqlite {
namespace {

std::optional<ParentLink> parent_link(Transaction& tx, Key child) {
    ParentLink link;
    Rows rows = tx.db.query(
        "SELECT parent_queue, parent_id, on_failure FROM jobs WHERE key = ? AND parent_id NOT NULL", child);
    return rows.next(link.parent.queue, link.parent.id, link.on_failure) ? std::optional(link) : std::nullopt;
}

std::optional<Child::Outcome> outcome_for(Transaction& tx, Key parent, const JobRef& child) {
    return tx.db.value<Child::Outcome>(
        "SELECT outcome FROM children WHERE parent = ? AND queue = ? AND id = ?", parent, child.queue,
        child.id);
}

void release(Transaction& tx, JobRow& parent) {
    if (parent.state() != JobState::waiting_children) {
        return;
    }
    // A parent that has run, and then added children, has had its delay.
    const auto options = decode_options(
        tx.db
            .value<std::string>(
                "SELECT options FROM jobs JOIN states USING (key) WHERE key = ? AND started_at IS NULL",
                parent.key)
            .value_or("{}"));
    if (options && options->delay > Duration{} && !parent.doom) {
        parent.delay_until(tx.now + options->delay);
    } else {
        parent.enqueue(parent.priority == 0 ? JobRow::End::front : JobRow::End::back);
    }
}

/// The caller saves `parent`.
void note_child_end(Transaction& tx, JobRow& parent, const JobRef& child, OnFailure on_failure, ChildEnd end,
                    std::string_view value) {
    const auto known = outcome_for(tx, parent.key, child);
    const bool was_pending = known == Child::Outcome::pending;
    if (!known || (end == ChildEnd::removed && !was_pending)) {
        return;
    }
    const bool failed = end == ChildEnd::failed;
    if (failed && on_failure == OnFailure::fail_parent && !is_finished(parent.state())) {
        doom(parent, fmt::format("child '{}' in queue '{}' failed", child.id, child.queue));
        release(tx, parent);
    }
    if (failed && (on_failure == OnFailure::block_parent || on_failure == OnFailure::fail_parent)) {
        return;
    }
    if (failed && on_failure == OnFailure::drop) {
        tx.db.execute("DELETE FROM children WHERE parent = ? AND queue = ? AND id = ?", parent.key,
                      child.queue, child.id);
    } else {
        tx.db.execute("UPDATE children SET outcome = ?, value = ? WHERE parent = ? AND queue = ? AND id = ?",
                      end == ChildEnd::completed ? Child::Outcome::completed : Child::Outcome::failed, value,
                      parent.key, child.queue, child.id);
    }
    parent.pending_children -= was_pending ? 1 : 0;
    if (failed && on_failure == OnFailure::continue_parent && !parent.open) {
        release(tx, parent);
    }
    release_if_ready(tx, parent);
}

}  // namespace

bool has_other_parent(Transaction& tx, const NewJob& job) {
    const QueueRow* queue = job.parent && !job.spec.opts.id.empty() ? tx.find_queue(job.queue) : nullptr;
    const auto existing = queue ? find_key(tx, *queue, job.spec.opts.id) : std::nullopt;
    const auto link = existing ? parent_link(tx, *existing) : std::nullopt;
    return link && link->parent != job.parent && find_job(tx, link->parent);
}

void adopt(Transaction& tx, JobRow& parent, Key child, const JobRef& name, OnFailure on_failure) {
    if (!expect_child(tx, parent, name)) {
        return;
    }
    tx.db.execute("UPDATE jobs SET (parent_queue, parent_id, on_failure) = (?, ?, ?) WHERE key = ?",
                  parent.queue->name, parent.id, on_failure, child);
    List list = 0;
    std::string value;
    link_until_end(tx, child);
    if (tx.db.query("SELECT list, coalesce(result, error) FROM states WHERE key = ?", child)
            .next(list, value) &&
        is_finished(state_of(list))) {
        const ChildEnd end = state_of(list) == JobState::completed ? ChildEnd::completed : ChildEnd::failed;
        note_child_end(tx, parent, name, on_failure, end, value);
    }
}

bool expect_child(Transaction& tx, JobRow& parent, const JobRef& child) {
    const bool added = tx.db.execute("INSERT OR IGNORE INTO children VALUES (?, ?, ?, ?, NULL)", parent.key,
                                     child.queue, child.id, Child::Outcome::pending) > 0;
    parent.pending_children += added ? 1 : 0;
    return added;
}

void release_if_ready(Transaction& tx, JobRow& parent) {
    if (!parent.awaits_children()) {
        release(tx, parent);
    }
}

void tell_parent(Transaction& tx, const JobRow& child, ChildEnd end, std::string_view value) {
    if (auto link = parent_link(tx, child.key)) {
        const EndedChild ended{.job = {.queue = child.queue->name, .id = child.id}, .link = *std::move(link)};
        tell_parents(tx, {&ended, 1}, end, value);
    }
}

void tell_parents(Transaction& tx, std::span<const EndedChild> children, ChildEnd end,
                  std::string_view value) {
    const auto siblings = [](const EndedChild& one, const EndedChild& next) {
        return one.link.parent == next.link.parent;
    };
    for (const auto run : runs_of(children, siblings)) {
        if (auto parent = find_job(tx, run.front().link.parent)) {
            for (const EndedChild& child : run) {
                note_child_end(tx, *parent, child.job, child.link.on_failure, end, value);
            }
            save(tx, *parent);
        }
    }
}

void doom(JobRow& job, std::string reason) {
    if (!job.doom) {
        job.doom = std::move(reason);
    }
    if (job.state() == JobState::active) {
        ++job.queue->dooms;
    }
}

}  // namespace holdfast::detail::sqlite
