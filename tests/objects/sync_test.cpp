// A file's bytes must be on the disk before it has its name, and its name before the write is reported. This
// program's own sync calls note what each would have saved from a loss of power.

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <barrier>
#include <set>
#include <thread>

#include "core/mutex.hpp"
#include "objects/fixture.hpp"

namespace holdfast::testing {
namespace {

class FileSyncs : public ::testing::Test {
public:
    FileSyncs() { running = this; }
    ~FileSyncs() override { running = nullptr; }

    static int note_and_call(long call, int descriptor) {
        if (FileSyncs* const test = running) {
            test->note(descriptor, call == SYS_syncfs);
        }
        return static_cast<int>(::syscall(call, descriptor));
    }

protected:
    void expect_durable(const std::string& key) {
        const struct stat file = status_of(folder / key);
        const ino_t parent = status_of(folder.path()).st_ino;
        bool bytes_first = false;
        bool name_after = false;
        const Lock lock(mutex_);
        for (const Sync& sync : syncs_) {
            const bool has_bytes = sync.of.st_ino == file.st_ino && sync.of.st_size == file.st_size;
            const bool named = sync.names.contains(key);
            bytes_first = bytes_first || (!named && (sync.whole_disk || has_bytes));
            name_after = name_after || (named && (sync.whole_disk || sync.of.st_ino == parent));
        }
        EXPECT_TRUE(bytes_first) << key << " had its name before its bytes were synced";
        EXPECT_TRUE(name_after) << key << " was reported before its name was synced";
    }

    TempFolder folder;
    std::shared_ptr<ObjectStore> store = open_location(folder / "", {.folder = true}).value().store;

private:
    struct Sync {
        struct stat of{};
        bool whole_disk = false;
        /// Those in the folder at that moment.
        std::set<std::string> names{};
    };

    static struct stat status_of(const std::string& path) {
        struct stat status{};
        EXPECT_EQ(::stat(path.c_str(), &status), 0) << path;
        return status;
    }

    void note(int descriptor, bool whole_disk) {
        Sync sync{.whole_disk = whole_disk};
        ::fstat(descriptor, &sync.of);
        for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
            sync.names.insert(entry.path().filename());
        }
        const Lock lock(mutex_);
        syncs_.push_back(std::move(sync));
    }

    static inline std::atomic<FileSyncs*> running = nullptr;
    Mutex mutex_;
    std::vector<Sync> syncs_ HOLDFAST_GUARDED_BY(mutex_);
};

TEST_F(FileSyncs, APutIsSyncedBeforeAndAfterItGetsItsName) {
    ASSERT_TRUE(succeeds(put_text(*store, "f", "bytes")));
    expect_durable("f");
}

TEST_F(FileSyncs, SoIsAnUpload) {
    TwoChunks upload(*store, "f", 'a');
    upload.stage();
    ASSERT_TRUE(succeeds(upload.commit()));
    expect_durable("f");
}

TEST_F(FileSyncs, SoArePutsThatShareTheirSyncs) {
    constexpr std::size_t writers = 16;
    std::barrier together(writers);
    const Control meet{.on_bytes = [&](std::size_t) -> Result<> {
        together.arrive_and_wait();
        return {};
    }};
    std::vector<std::jthread> threads;
    threads.reserve(writers);
    for (std::size_t writer = 0; writer < writers; ++writer) {
        threads.emplace_back([&, key = std::to_string(writer)] {
            ASSERT_TRUE(succeeds(store->put({.key = key, .size = key.size()}, payload_of(key), meet)));
            expect_durable(key);
        });
    }
}

}  // namespace
}  // namespace holdfast::testing

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-exception-escape)
extern "C" int fsync(int descriptor) {
    return holdfast::testing::FileSyncs::note_and_call(SYS_fsync, descriptor);
}

extern "C" int fdatasync(int descriptor) {
    return holdfast::testing::FileSyncs::note_and_call(SYS_fdatasync, descriptor);
}

extern "C" int syncfs(int descriptor) noexcept {
    return holdfast::testing::FileSyncs::note_and_call(SYS_syncfs, descriptor);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-exception-escape)
