#include "cli/store_options.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/try.hpp"
#include "jobs/names.hpp"
#include "store/local_disk.hpp"

namespace holdfast::cli {
namespace {

namespace fs = std::filesystem;

fs::path state_folder() {
    if (const fs::path state = environment_variable("XDG_STATE_HOME").value_or(""); state.is_absolute()) {
        return state / "holdfast";
    }
    const fs::path home = environment_variable("HOME").value_or("");
    return home.is_absolute() ? home / ".local/state/holdfast" : fs::path();
}

Result<std::string> default_store(bool create) {
    fs::path folder = state_folder();
    const bool shared_place = folder.empty() || detail::is_on_network_filesystem(folder);
    if (shared_place) {
        folder = fmt::format("/var/tmp/holdfast-{}", ::geteuid());
    }
    std::error_code ignored;
    if (create &&
        (fs::create_directories(folder.parent_path(), ignored), ::mkdir(folder.c_str(), 0700)) != 0 &&
        errno != EEXIST) {
        return fail(system_error(fmt::format("cannot create {}", folder.string()), errno)
                        .within("name a store with --store"));
    }
    // Anyone can make a folder in /var/tmp.
    if (struct stat found{};
        shared_place && ::lstat(folder.c_str(), &found) == 0 &&
        (found.st_uid != ::geteuid() || !S_ISDIR(found.st_mode) || (found.st_mode & 077) != 0)) {
        return fail(Error::permanent(
            fmt::format("{} is not this user's private folder; name a store with --store", folder.string())));
    }
    return folder / "store.db";
}

}  // namespace

void StoreOptions::describe(const Command& command) {
    command
        .option("--store", "URL", "The store; by default $HOLDFAST_STORE, or one in the user's state folder",
                into(url_))
        .option("--prefix", "TEXT", "The key prefix (bull)", into(options_.prefix));
}

std::optional<std::string> StoreOptions::url() const {
    return url_ ? url_ : environment_variable("HOLDFAST_STORE");
}

Result<Client> StoreOptions::open(Create create) const {
    ClientOptions options = options_;
    options.create = create == Create::yes;
    return Client::open(url() ? *url() : HOLDFAST_TRY(default_store(options.create)), options);
}

Result<Queue> StoreOptions::queue(const std::string& name, Create create) const {
    HOLDFAST_TRY(detail::validate_queue_name(name));
    return HOLDFAST_TRY(open(create)).queue(name);
}

std::string StoreOptions::name() const {
    std::string text = url() ? *url() : default_store(false).value_or("");
    if (const std::size_t scheme = text.find("://"); scheme != std::string::npos) {
        const std::size_t login_end = text.rfind('@');
        text.erase(scheme + 3, login_end == std::string::npos ? 0 : login_end - scheme - 2);
        text.resize(std::min(text.find('?'), text.size()));
    }
    return printable(text, 1024);
}

fs::path StoreOptions::file() const {
    const std::string text = url() ? *url() : default_store(false).value_or("");
    std::error_code ignored;
    return text.find("://") == std::string::npos ? fs::canonical(text, ignored) : fs::path();
}

bool StoreOptions::is_unused_default(const Error& error) const {
    return !url() && error.code == ErrorCode::not_found;
}

}  // namespace holdfast::cli
