#include "store/sqlite/store.hpp"

#include "core/text.hpp"
#include "store/sqlite/attachments.hpp"
#include "store/sqlite/buckets.hpp"
#include "store/sqlite/cursors.hpp"
#include "store/sqlite/lifecycle.hpp"
#include "store/sqlite/operations.hpp"
#include "store/sqlite/reads.hpp"
#include "store/sqlite/schedules.hpp"
#include "store/sqlite/session.hpp"
#include "store/sqlite/tenants.hpp"

namespace holdfast::detail::sqlite {
namespace {

/// Gives each call of Store its transaction.
class SqliteStore final : public Store {
public:
    SqliteStore(const std::string& path, const ClientOptions& options) : file_(path, options) {}

    Result<std::vector<std::string>> add(std::span<const NewJob> jobs,
                                         std::optional<SteadyTime> /*deadline*/) override {
        return file_.write([&](Transaction& tx) {
            file_.require_room(tx);
            return add_jobs(tx, jobs);
        });
    }

    Result<std::unique_ptr<Session>> open_session(const SessionOptions& options) override {
        return catching(
            [&]() -> std::unique_ptr<Session> { return std::make_unique<SqliteSession>(file_, options); });
    }

    Result<WallTime> now() override { return file_.clock().wall(); }

    Result<std::vector<std::string>> queues() override {
        return file_.read([](Transaction& tx) {
            std::vector<std::string> names;
            for (Rows rows = tx.db.query("SELECT name FROM queues WHERE prefix = ? ORDER BY name", tx.prefix);
                 rows.next();) {
                rows.read(names.emplace_back());
            }
            return names;
        });
    }

    Result<QueueStatus> status(const std::string& name) override {
        return file_.read([&](Transaction& tx) {
            const QueueRow* queue = tx.find_queue(name);
            QueueStatus found = queue ? queue->status : QueueStatus{};
            found.scheduled =
                queue && found.count(JobState::delayed) > 0 ? count_delayed_turns(tx, *queue) : 0;
            found.probing = queue && queue->probing.from;
            return found;
        });
    }

    Result<QueueTotals> totals(const std::string& name) override {
        return file_.read([&](Transaction& tx) {
            const QueueRow* queue = tx.find_queue(name);
            return queue ? queue->totals : QueueTotals{};
        });
    }

    Result<std::vector<std::optional<JobRecord>>> get(const std::string& queue,
                                                      std::span<const std::string> ids, bool brief) override {
        return file_.read([&](Transaction& tx) { return get_jobs(tx, queue, ids, brief); });
    }

    Result<std::vector<std::optional<WallTime>>> creation_times(const std::string& queue,
                                                                std::span<const std::string> ids) override {
        return file_.read([&](Transaction& tx) { return read_creation_times(tx, queue, ids); });
    }

    Result<std::vector<JobRecord>> list(const std::string& queue, const JobQuery& query) override {
        return file_.read([&](Transaction& tx) { return list_jobs(tx, queue, query); });
    }

    Result<JobHistory> history(const JobRef& job) override {
        return file_.read([&](Transaction& tx) {
            const auto row = find_job(tx, job);
            return row ? JobHistory{.logs = read_attachments(tx, row->key, Attachment::log),
                                    .failures = read_attachments(tx, row->key, Attachment::failure)}
                       : JobHistory{};
        });
    }

    Result<std::optional<std::string>> output(const JobRef& job, std::uint64_t piece) override {
        return file_.read([&](Transaction& tx) {
            const auto row = find_job(tx, job);
            return row ? read_attachment(tx, row->key, Attachment::output, piece) : std::nullopt;
        });
    }

    Result<ChildPage> children(const JobRef& job, bool only_pending, const std::string& page) override {
        return file_.read([&](Transaction& tx) { return list_children(tx, job, only_pending, page); });
    }

    Result<std::string> event_position(const std::string& name) override {
        return file_.read([&](Transaction& tx) {
            const QueueRow* queue = tx.find_queue(name);
            return std::to_string(queue ? queue->event_batches : 0);
        });
    }

    Result<EventPage> events(const std::string& name, const std::string& position, Duration wait) override {
        const auto after = parse_number<std::int64_t>(position);
        if (!position.empty() && (after < 0 || after > last_number)) {
            return fail(Error::invalid_input("that is not a position in this store's events"));
        }
        const Peers::Channels channel = Peers::event_channel(name);
        const Peers::Rings seen = file_.peers().rings(channel);
        auto page = file_.read([&](Transaction& tx) {
            const QueueRow* queue = tx.find_queue(name);
            if (after > (queue ? queue->event_batches : 0)) {
                // The queue has been destroyed since, and counts from the start again.
                return EventPage{.position = "0", .missed = true};
            }
            return read_events(tx.db, queue ? queue->id : 0, after);
        });
        if (page && page->events.empty() && !page->missed && wait > Duration{}) {
            // A writer may die between its commit and its ring, so the caller looks again every second.
            file_.peers().wait(channel, seen,
                               std::chrono::steady_clock::now() + std::min(wait, Duration{1000}));
            page->position = position;
        }
        return page;
    }

    Result<> configure(const std::string& queue, const QueueSettings& settings) override {
        return change([&](Transaction& tx) { configure_queue(tx, queue, settings); });
    }

    Result<std::vector<OperationStatus>> operate(const std::string& queue, Operation operation,
                                                 std::span<const std::string> ids,
                                                 std::optional<JobState> only) override {
        auto statuses =
            file_.write([&](Transaction& tx) { return operate_on_jobs(tx, queue, operation, ids, only); });
        if (operation == Operation::remove) {
            file_.shrink();
        }
        return statuses;
    }

    Result<std::uint64_t> remove_finished(const std::string& queue, JobState state, WallTime cutoff,
                                          std::uint64_t most) override {
        return remove_finished_jobs(file_, queue, state, cutoff, most);
    }

    Result<bool> destroy_some(const std::string& queue) override {
        auto gone = file_.write([&](Transaction& tx) { return destroy_part_of_queue(tx, queue); });
        if (gone == true) {
            file_.shrink();
        }
        return gone;
    }

    Result<std::uint64_t> retry_failed(const std::string& queue, std::uint64_t most) override {
        return file_.write([&](Transaction& tx) { return retry_failed_jobs(tx, queue, most); });
    }

    Result<std::vector<Schedule>> schedules(const std::string& queue,
                                            const std::optional<std::string>& id) override {
        return file_.read([&](Transaction& tx) { return read_schedules(tx, queue, id); });
    }

    Result<bool> write_schedule(const std::string& queue, const ScheduleWrite& write) override {
        return file_.write([&](Transaction& tx) { return sqlite::write_schedule(tx, queue, write); });
    }

    Result<std::vector<TenantRecord>> tenants(const std::string& first, std::size_t limit) override {
        return file_.read([&](Transaction& tx) { return read_tenants(tx, first, limit); });
    }

    Result<> change_tenants(std::span<const TenantChange> changes) override {
        return change([&](Transaction& tx) {
            for (const TenantChange& one : changes) {
                change_tenant(tx, one);
            }
        });
    }

    Result<Cursor> cursor(const Partition& partition) override {
        return file_.read([&](Transaction& tx) { return read_cursor(tx, partition); });
    }

    Result<std::vector<Cursor>> cursors(const std::string& space) override {
        return file_.read([&](Transaction& tx) { return read_cursors(tx, space); });
    }

    Result<> reset_cursor(const Partition& partition) override {
        return change([&](Transaction& tx) { write_cursor(tx, partition, std::nullopt); });
    }

    Result<std::optional<std::string>> note(const std::string& name) override {
        return file_.read([&](Transaction& tx) { return read_note(tx, name); });
    }

    Result<std::vector<Note>> notes(const std::string& prefix) override {
        return file_.read([&](Transaction& tx) { return read_notes(tx, prefix); });
    }

    Result<bool> swap_note(const std::string& name, const std::optional<std::string>& read,
                           const std::optional<std::string>& text) override {
        return file_.write([&](Transaction& tx) { return sqlite::swap_note(tx, name, read, text); });
    }

    Result<Attendance> attend(const std::string& name) override {
        return catching([&]() -> Attendance {
            return std::make_shared<FileDescriptor>(file_.peers().hold(mark_of(name)));
        });
    }

    Result<bool> attended(const std::string& name) override {
        return catching([&] { return file_.peers().is_held(mark_of(name)); });
    }

    Result<Time> take(std::string_view key, const policy::TokenRequest<Time>& request,
                      Duration timeout) override {
        return buckets_.take(key, request, timeout);
    }

    std::vector<Finding> diagnose() override {
        using Verdict = Finding::Verdict;
        const auto verdict = file_.read(
            [](Transaction& tx) { return tx.db.value<std::string>("PRAGMA quick_check(1)").value(); });
        const auto room = file_.read([&](Transaction& tx) { file_.require_room(tx); });
        return {{"persistence", Verdict::ok,
                 "an embedded store on a local disk: acknowledged jobs are synced to it"},
                verdict == "ok"
                    ? Finding{"integrity", Verdict::ok, "SQLite finds no damage"}
                    : Finding{"integrity", Verdict::fault, verdict ? *verdict : verdict.error().message,
                              "Restore the store from a backup."},
                room ? Finding{"disk", Verdict::ok, "it has room"}
                     : Finding{"disk", Verdict::fault, room.error().message,
                               "Free some space, or run `holdfast clean`."}};
    }

private:
    template <class Work>
    Result<> change(Work work) {
        return file_
            .write([&](Transaction& tx) {
                work(tx);
                return true;
            })
            .map([](bool /*done*/) {});
    }

    [[nodiscard]] std::int64_t mark_of(const std::string& name) const {
        return Peers::mark_of(file_.prefix() + ':' + name);
    }

    File file_;
    Buckets buckets_{file_};
};

}  // namespace

Result<std::unique_ptr<Store>> open_store(const std::string& path, const ClientOptions& options) {
    return catching([&]() -> std::unique_ptr<Store> { return std::make_unique<SqliteStore>(path, options); });
}

}  // namespace holdfast::detail::sqlite
