#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <barrier>
#include <csignal>
#include <fstream>
#include <thread>

#include "objects/file/draft.hpp"
#include "objects/file/walk.hpp"
#include "objects/fixture.hpp"

namespace holdfast::testing {
namespace {

namespace fs = std::filesystem;

class FileStoreTest : public ::testing::Test {
protected:
    FileStoreTest() { fs::create_directory(root); }

    [[nodiscard]] std::ptrdiff_t entries() const { return std::distance(fs::directory_iterator(root), {}); }

    TempFolder folder;
    fs::path root = folder / "root";
    std::shared_ptr<ObjectStore> store = open_location(root.string(), {.folder = true}).value().store;
};

TEST_F(FileStoreTest, NoSymlinkBelowTheRootIsFollowed) {
    fs::create_directory(folder / "outside");
    folder.write("outside/f", "precious");
    fs::create_symlink(folder / "outside", root / "d");
    fs::create_symlink(folder / "outside/f", root / "f");
    ASSERT_EQ(::mkfifo((root / "pipe").c_str(), 0600), 0);

    const Page page = store->list({}, {}).value();
    ASSERT_EQ(page.objects.size(), 3U);
    EXPECT_EQ(page.objects[0].kind, ObjectKind::symlink);
    EXPECT_EQ(page.objects[2].kind, ObjectKind::special);
    for (const Object& object : page.objects) {
        EXPECT_FALSE(store->read(object, 0, {}, {})) << object.key;
    }
    EXPECT_FALSE(store->stat("d/f", {}).value());
    EXPECT_FALSE(store->stat("../outside/f", {}).value());
    EXPECT_TRUE(fails_as(put_text(*store, "d/g", "x"), Fault::unsafe_name));
    EXPECT_TRUE(fails_as(put_text(*store, "f", "x", page.objects[1].version), Fault::unsafe_name));
    EXPECT_EQ(folder.read("outside/f"), "precious");
    EXPECT_FALSE(folder.has("outside/g"));

    const Location named = open_location((root / "f").string()).value();
    EXPECT_EQ(bytes_of(*named.store, named.key), "precious");
}

TEST_F(FileStoreTest, ANameIsEitherAFilesOrAFolders) {
    ASSERT_TRUE(succeeds(put_text(*store, "f", "x")));
    ASSERT_TRUE(succeeds(put_text(*store, "d/g", "x")));
    for (const char* key :
         {"f/g", "d", "/etc/x", "a//b", "e/", ".holdfast-0123456789abcdef0123456789abcdef.part"}) {
        EXPECT_TRUE(fails_as(put_text(*store, key, "x"), Fault::unsafe_name)) << key;
    }
    EXPECT_TRUE(fails_as(put_text(*store, std::string("a\0b", 3), "x"), Fault::unsafe_name));
    EXPECT_EQ(entries(), 2);
}

TEST_F(FileStoreTest, AChangeDuringAReadIsNoticedEvenWithTheTimePutBack) {
    const Write write{.key = "f", .size = 5, .attributes = {.mtime = FileTime{1s}}};
    ASSERT_TRUE(succeeds(store->put(write, payload_of("first"), {})));
    const Object object = stat_of(*store, "f");
    const Control meddling{.on_bytes = [&](std::size_t) -> Result<> {
        const auto time = fs::last_write_time(root / "f");
        // Some file systems stamp files with a coarse clock.
        while (stat_of(*store, "f").written == object.written) {
            std::fstream(root / "f", std::ios::in | std::ios::out) << "other";
            fs::last_write_time(root / "f", time);
        }
        return {};
    }};
    std::string buffer(5, '\0');
    EXPECT_TRUE(fails_as(store->read(object, 0, buffer, meddling), Fault::changed));
}

TEST_F(FileStoreTest, AReplacedFileKeepsItsPermissions) {
    folder.write("root/f", "old");
    fs::permissions(root / "f", fs::perms::owner_read);
    ASSERT_TRUE(succeeds(put_text(*store, "f", "new", stat_of(*store, "f").version)));
    EXPECT_EQ(fs::status(root / "f").permissions(), fs::perms::owner_read);
    EXPECT_EQ(entries(), 1);
}

TEST_F(FileStoreTest, TheDraftForAPrivateFileIsPrivate) {
    folder.write("root/f", "old");
    fs::permissions(root / "f", fs::perms::owner_read);
    ASSERT_TRUE(
        succeeds(store->begin({.key = "f", .size = 3, .replaces = stat_of(*store, "f").version}, 3, {})));
    EXPECT_EQ(entries(), 2);
    for (const auto& entry : fs::directory_iterator(root)) {
        EXPECT_EQ(entry.status().permissions() & ~fs::perms::owner_all, fs::perms::none);
    }
}

TEST_F(FileStoreTest, PutsThatShareTheirSyncsEachGetTheirOwnResult) {
    constexpr std::size_t writers = 16;
    ASSERT_TRUE(succeeds(put_text(*store, "taken", "first")));
    std::barrier together(writers);
    std::vector<std::jthread> threads;
    threads.reserve(writers);
    for (std::size_t writer = 0; writer < writers; ++writer) {
        threads.emplace_back([&, writer] {
            const std::string key = writer % 4 == 0 ? "taken" : "d/" + std::to_string(writer);
            const auto written = store->put({.key = key, .size = key.size()}, payload_of(key),
                                            {.on_bytes = [&](std::size_t) -> Result<> {
                                                together.arrive_and_wait();
                                                return {};
                                            }});
            if (key == "taken") {
                EXPECT_TRUE(fails_as(written, Fault::lost_race));
            } else {
                EXPECT_EQ(written.value().version, stat_of(*store, key).version);
                EXPECT_EQ(bytes_of(*store, key), key);
            }
        });
    }
    threads.clear();
    EXPECT_EQ(keys_of(*store).size(), 13U);
}

TEST_F(FileStoreTest, AFailedWriteLeavesNothing) {
    rlimit before{};
    ASSERT_EQ(::getrlimit(RLIMIT_FSIZE, &before), 0);
    const rlimit small{.rlim_cur = 10, .rlim_max = before.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    ::setrlimit(RLIMIT_FSIZE, &small);
    const auto result = put_text(*store, "f", "more than ten bytes");
    ::setrlimit(RLIMIT_FSIZE, &before);
    (void)std::signal(SIGXFSZ, handler);
    EXPECT_TRUE(fails_as(result, Fault::permanent));
    EXPECT_EQ(entries(), 0);
    EXPECT_EQ(fault_of(file_error("cannot write", ENOSPC)), Fault::disk_full);
}

TEST_F(FileStoreTest, AlignedChunksWithARaggedEndArrive) {
    constexpr std::size_t chunk_bytes = std::size_t{512} << 10;
    constexpr std::size_t size = (2 * chunk_bytes) - 1000;
    std::string storage(size + 4096, '\0');
    const auto bytes =
        std::span(storage).subspan(4096 - (reinterpret_cast<std::uintptr_t>(storage.data()) % 4096), size);
    for (std::size_t at = 0; at < size; at += 7) {
        bytes[at] = static_cast<char>(at % 251);
    }
    const std::string_view all(bytes.data(), size);
    const Write write{.key = "f", .size = size};
    const Upload upload = store->begin(write, chunk_bytes, {}).value();
    const Chunk last = store->put_chunk(write, upload, 1, payload_of(all.substr(chunk_bytes)), {}).value();
    const std::vector<Chunk> chunks{
        store->put_chunk(write, upload, 0, payload_of(all.substr(0, chunk_bytes)), {}).value(), last};
    ASSERT_TRUE(succeeds(store->commit(write, upload, chunks, {})));
    EXPECT_TRUE(folder.read("root/f") == all);
    EXPECT_EQ(entries(), 1);
}

TEST_F(FileStoreTest, ACommitWaitsForALateChunkAndNoneComesAfterIt) {
    TwoChunks object(*store, "f", 'a');
    object.stage();
    const Control committing{.on_bytes = [&](std::size_t) -> Result<> {
        EXPECT_TRUE(fails_as(object.commit(), Fault::throttled));
        return {};
    }};
    ASSERT_TRUE(
        succeeds(store->put_chunk(object.write, object.upload, 1, payload_of(object.second), committing)));
    ASSERT_TRUE(succeeds(object.commit()));
    EXPECT_TRUE(fails_as(object.send(1), Fault::upload_gone));
}

TEST_F(FileStoreTest, AFolderWithMoreNamesThanAreHeldIsScannedAgain) {
    std::vector<std::string> keys;
    for (int number = 0; number < 40; ++number) {
        keys.push_back(std::to_string(number * 7 % 40) + (number % 5 == 0 ? "/f" : ""));
        fs::create_directories((root / keys.back()).parent_path());
        folder.write("root/" + keys.back(), "");
    }
    std::ranges::sort(keys);
    Walk walk(FileDescriptor(::open(root.c_str(), O_RDONLY | O_CLOEXEC)), 3);
    std::vector<std::string> found;
    while (const auto object = walk.next_after(found.empty() ? "" : found.back()).value()) {
        found.push_back(object->key);
    }
    EXPECT_EQ(found, keys);
}

TEST_F(FileStoreTest, ALocationIsAFolderOrNamesAnObjectInOne) {
    fs::create_symlink(root, folder / "link");
    for (const char* spelling : {"root", "root/", "root/.", "link", "root/../root"}) {
        const Location location = open_location(folder / spelling).value();
        EXPECT_EQ(location.key, "") << spelling;
        EXPECT_EQ(location.store->identity(), store->identity()) << spelling;
    }
    EXPECT_EQ(open_location(folder / "link/new").value().key, "new");
    EXPECT_EQ(open_location(folder / "link/new/").value().store->identity(), store->identity() + "new/");
    EXPECT_TRUE(is_invalid(open_location(""), "a location is"));
    EXPECT_TRUE(is_invalid(open_location("gs://bucket/key"), "'gs://' is not known"));
    EXPECT_TRUE(is_invalid(open_location("s3:/bucket"), "lacks the '//'"));
    EXPECT_TRUE(is_invalid(open_location("s3:///key"), "name of a bucket"));
    EXPECT_TRUE(is_invalid(open_location("az://a@b/key"), "name of a container"));
}

}  // namespace
}  // namespace holdfast::testing
