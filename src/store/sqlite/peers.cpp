#include "store/sqlite/peers.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <climits>

#include <boost/crc.hpp>

#include "core/random.hpp"

namespace holdfast::detail::sqlite {
namespace {

/// Every version of Holdfast must get the same number from a name, so this is not std::hash.
std::uint64_t name_hash(std::string_view name) {
    boost::crc_optimal<64, 0x42f0e1eba9ea3693, ~0ULL, ~0ULL, true, true> crc;
    crc.process_bytes(name.data(), name.size());
    return crc.checksum();
}

/// A mark is a lock on the byte at that offset, far past the file's end.
struct flock lock_at(std::int64_t mark, short type) {
    return {.l_type = type, .l_whence = SEEK_SET, .l_start = mark, .l_len = 1, .l_pid = 0};
}

[[noreturn]] void raise_for(const std::string& path, int error_number) {
    Error error = system_error(path, error_number);
    error.code = error_number == ENOSPC || error_number == EDQUOT ? ErrorCode::store_full : ErrorCode::other;
    throw BadResult(error);
}

}  // namespace

Peers::Peers(const std::string& database_path) : path_(database_path + "-peers") {
    struct stat database{};
    if (::stat(database_path.c_str(), &database) != 0) {
        raise_for(database_path, errno);
    }
    file_ = FileDescriptor(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
    if (!file_) {
        raise_for(path_, errno);
    }
    // Whoever may use the database must be able to use this file. Only its owner or root can see to that.
    std::ignore = ::fchown(file_.get(), ::geteuid() == 0 ? database.st_uid : ::geteuid(), database.st_gid);
    ::fchmod(file_.get(), database.st_mode & 0666);
    // With a hole in its place, a write to the mapping on a full disk would be a SIGBUS.
    if (const int error = ::posix_fallocate(file_.get(), 0, sizeof(Bell)); error != 0) {
        raise_for(path_, error);
    }
    void* memory = ::mmap(nullptr, sizeof(Bell), PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
    if (memory == MAP_FAILED) {
        raise_for(path_, errno);
    }
    bell_ = static_cast<Bell*>(memory);
}

Peers::~Peers() {
    ::munmap(bell_, sizeof(Bell));
}

Peers::Channels Peers::work_channel(std::string_view queue) {
    return 1U << (name_hash(queue) % 16);
}

Peers::Channels Peers::event_channel(std::string_view queue) {
    return work_channel(queue) << 16;
}

void Peers::ring(Channels channels) const {
    for (Channels left = channels; left != 0; left &= left - 1) {
        ++bell_->channels.at(static_cast<std::size_t>(std::countr_zero(left)));
    }
    if (channels != 0) {
        wake(channels);
    }
}

void Peers::wake(Channels channels) const {
    ++bell_->any;
    ::syscall(SYS_futex, &bell_->any, FUTEX_WAKE_BITSET, INT_MAX, nullptr, nullptr, channels);
}

Peers::Rings Peers::rings(Channels channels) const {
    Rings sum = 0;
    for (Channels left = channels; left != 0; left &= left - 1) {
        sum += bell_->channels.at(static_cast<std::size_t>(std::countr_zero(left)));
    }
    return sum;
}

void Peers::wait(Channels channels, Rings seen, std::optional<SteadyTime> deadline,
                 const std::stop_token& stop) const {
    const std::stop_callback interrupt(stop, [&] { wake(channels); });
    const auto end = deadline.value_or(SteadyTime{}).time_since_epoch();
    const timespec until{.tv_sec = end / std::chrono::seconds{1},
                         .tv_nsec = (end % std::chrono::seconds{1}).count()};
    for (std::uint32_t any = bell_->any; rings(channels) == seen && !stop.stop_requested();
         any = bell_->any) {
        if (::syscall(SYS_futex, &bell_->any, FUTEX_WAIT_BITSET, any, deadline ? &until : nullptr, nullptr,
                      channels) != 0 &&
            errno == ETIMEDOUT) {
            return;
        }
    }
}

std::int64_t Peers::new_mark() {
    return static_cast<std::int64_t>(random_bits() >> 2);
}

std::int64_t Peers::mark_of(std::string_view name) {
    return static_cast<std::int64_t>(name_hash(name) >> 2);
}

FileDescriptor Peers::hold(std::int64_t mark) const {
    FileDescriptor holder(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW));
    struct flock lock = lock_at(mark, F_RDLCK);
    if (!holder || ::fcntl(holder.get(), F_OFD_SETLK, &lock) != 0) {
        raise_for(path_, errno);
    }
    return holder;
}

bool Peers::is_held(std::int64_t mark) const {
    struct flock lock = lock_at(mark, F_WRLCK);
    if (::fcntl(file_.get(), F_OFD_GETLK, &lock) != 0) {
        raise_for(path_, errno);
    }
    return lock.l_type != F_UNLCK;
}

}  // namespace holdfast::detail::sqlite
