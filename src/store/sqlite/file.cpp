#include "store/sqlite/file.hpp"

#include <fcntl.h>

#include <filesystem>

#include <fmt/core.h>

#include <holdfast/core/log.hpp>
#include <holdfast/core/units.hpp>

#include "store/local_disk.hpp"
#include "store/sqlite/schema.hpp"

namespace holdfast::detail::sqlite {
namespace {

/// Debian's SQLite would otherwise overwrite all that is deleted. A commit of the usual size stays in memory
/// until its end: once a page has gone to the log twice, SQLite reads and sums all the later ones again.
constexpr const char* connection_settings =
    "PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY;"
    "PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = 33554432; PRAGMA trusted_schema = OFF;"
    "PRAGMA cache_spill = 10000";

/// Makes the file if that is allowed, and returns a path that SQLite takes for nothing but a file's.
std::string prepare_path(const std::string& path, bool create) {
    namespace fs = std::filesystem;
    const fs::path absolute = fs::absolute(path);
    std::error_code error;
    const fs::file_status status = fs::status(absolute, error);
    if (status.type() == fs::file_type::not_found && !create) {
        throw BadResult(Error::not_found("there is no store at " + path));
    }
    // SQLite would take a file of one byte for an empty one, and overwrite it.
    if (fs::exists(status) && (!fs::is_regular_file(status) || fs::file_size(absolute, error) == 1)) {
        throw BadResult(Error::invalid_input(fs::is_directory(status) ? "it is a folder; name a file in it"
                                                                      : "the file is not a Holdfast store")
                            .within(path));
    }
    if (is_on_network_filesystem(absolute)) {
        throw BadResult(
            Error::invalid_input("it is on a network filesystem, where SQLite's locks are unsafe. "
                                 "Keep the store on a local disk, or use Redis")
                .within(path));
    }
    // Closing any descriptor of a file drops this process's SQLite locks on it, so none may exist yet.
    static Mutex creating;
    const Lock lock(creating);
    if (!fs::exists(absolute, error) &&
        !FileDescriptor(::open(absolute.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600))) {
        const int cause = errno;
        Error refusal = system_error("cannot create the store " + path, cause);
        throw BadResult(cause == ENOSPC || cause == EDQUOT ? refusal : Error::invalid_input(refusal.message));
    }
    return fs::canonical(absolute);
}

}  // namespace

File::File(const std::string& path, const ClientOptions& options)
    : prefix_(options.prefix),
      clock_(*options.clock),
      path_(prepare_path(path, options.create)),
      writer_(path_, options.timeout),
      reader_(path_, options.timeout) {
    writer_.run_script(connection_settings);
    migrate(writer_, migrations(), options.create);
    log_.attach(writer_);
    reader_.run_script(connection_settings);
    peers_.emplace(path_);
    const auto note_size = [](void* pages, sqlite3* /*connection*/, const char* /*schema*/, int count) {
        *static_cast<int*>(pages) = count;
        return SQLITE_OK;
    };
    sqlite3_wal_hook(writer_.handle(), note_size, &log_pages_);
}

void File::require_room(Transaction& tx) const {
    // Deleting writes to the log, and what is in the log must fit in the file before the log can be used
    // again.
    constexpr std::uintmax_t most_kept_free = std::uintmax_t{64} << 20;
    std::error_code unknown;
    const auto space = std::filesystem::space(path_, unknown);
    const std::uintmax_t kept_free = std::min(most_kept_free, space.capacity / 4);
    if (!unknown && space.available < kept_free &&
        space.available +
                tx.db
                    .value<std::uintmax_t>(
                        "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size")
                    .value() <
            kept_free) {
        throw BadResult(Error{
            .message =
                fmt::format("{}: the disk is full, but for {} that are kept for finishing and removing jobs",
                            path_, format_size(space.available)),
            .code = ErrorCode::store_full});
    }
}

void File::shrink() {
    const auto step = [](Transaction& tx) {
        // A little is left, as the store will soon use it again.
        const bool worthwhile =
            tx.db.value<int>("PRAGMA freelist_count") > 16 && tx.db.value<int>("PRAGMA auto_vacuum") == 2;
        return worthwhile && (tx.db.execute("PRAGMA incremental_vacuum(256)"), true);
    };
    while (write(step) == true) {
    }
}

void File::checkpoint_if_due() {
    constexpr int most_pages = 2000;
    if (std::exchange(log_pages_, 0) < most_pages) {
        return;
    }
    // SQLite before 3.51.3 can lose a commit that starts the log anew just as another connection begins a
    // checkpoint. So this holds the write lock meanwhile. A failure costs nothing: a later commit tries
    // again.
    try {
        const Scope no_writers(writer_, Scope::Kind::write);
        const Lock lock(read_mutex_);
        reader_.execute("PRAGMA wal_checkpoint(PASSIVE)");
    } catch (const BadResult& failure) {
        log(LogLevel::debug, "a checkpoint of the store's log was put off", {{"reason", failure.what()}});
    }
}

}  // namespace holdfast::detail::sqlite
