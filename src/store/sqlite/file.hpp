#pragma once

#include <holdfast/jobs/client.hpp>

#include "core/catching.hpp"
#include "core/mutex.hpp"
#include "store/sqlite/gathered_log.hpp"
#include "store/sqlite/transaction.hpp"

namespace holdfast::detail::sqlite {

/// An open database file, shared by threads. Reads have their own connection, so they never wait for a write.
class File {
public:
    /// Throws BadResult.
    File(const std::string& path, const ClientOptions& options);

    /// Runs `work(Transaction&)` on a snapshot.
    template <class Work>
    [[nodiscard]] auto read(Work work) {
        return catching([&] {
            const Lock lock(read_mutex_);
            Transaction tx(reader_, Scope::Kind::read, prefix_, clock_);
            return work(tx);
        });
    }

    /// Runs `work(Transaction&)`, which returns a value, and returns once its changes are on the disk.
    template <class Work>
    [[nodiscard]] auto write(Work work) {
        return catching([&] {
            const Lock lock(write_mutex_);
            Transaction tx(writer_, Scope::Kind::write, prefix_, clock_);
            auto value = work(tx);
            peers_->ring(tx.commit());
            checkpoint_if_due();
            return value;
        });
    }

    /// Throws `store_full` if the disk is so nearly full that more jobs or output could leave no room to
    /// delete any.
    void require_room(Transaction& tx) const;
    /// Gives free pages back to the filesystem, as far as there is room to.
    void shrink();

    void set_patience(Duration patience) {
        const Lock lock(write_mutex_);
        writer_.set_patience(patience);
    }

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] const Peers& peers() const { return *peers_; }
    [[nodiscard]] const std::string& prefix() const { return prefix_; }
    [[nodiscard]] const Clock& clock() const { return clock_; }

private:
    void checkpoint_if_due() HOLDFAST_REQUIRES(write_mutex_);

    const std::string prefix_;
    const Clock& clock_;
    const std::string path_;
    Mutex write_mutex_;
    Mutex read_mutex_;
    GatheredLog log_;
    Database writer_ HOLDFAST_GUARDED_BY(write_mutex_);
    Database reader_ HOLDFAST_GUARDED_BY(read_mutex_);
    int log_pages_ = 0;
    std::optional<Peers> peers_;
};

}  // namespace holdfast::detail::sqlite
