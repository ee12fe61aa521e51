#include "store/sqlite/file.hpp"

#include <fcntl.h>

#include <filesystem>

#include <holdfast/core/log.hpp>

#include "store/local_disk.hpp"
#include "store/sqlite/schema.hpp"

namespace holdfast::detail::sqlite {
namespace {

/// Debian's SQLite would otherwise overwrite all that is deleted.
constexpr const char* connection_settings =
    "PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY;"
    "PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = 33554432; PRAGMA trusted_schema = OFF";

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
      writer_(prepare_path(path, options.create), options.timeout),
      reader_(writer_.path(), options.timeout) {
    writer_.run_script(connection_settings);
    migrate(writer_, migrations(), options.create);
    reader_.run_script(connection_settings);
    peers_.emplace(writer_.path());
    const auto note_size = [](void* pages, sqlite3* /*connection*/, const char* /*schema*/, int count) {
        *static_cast<int*>(pages) = count;
        return SQLITE_OK;
    };
    sqlite3_wal_hook(writer_.handle(), note_size, &log_pages_);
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
