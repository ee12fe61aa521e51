#include <sys/xattr.h>

#include <future>

#include "transfer/fixture.hpp"

namespace holdfast::testing {
namespace {

namespace fs = std::filesystem;

TEST_P(CopyingOnStore, CopiesATreeAndLeavesNothingInTheStore) {
    write_tree(src, {{"a+b", "1"},
                     {"a b/100%", "2"},
                     {"x#y", ""},
                     {"日本/語", "3"},
                     {"\xff", "4"},
                     {"one chunk", noise(chunk)},
                     {"large", noise((5 * chunk) + 1)}});
    const Summary summary = copy();
    EXPECT_TRUE(ended_with(summary, 7, 0));
    EXPECT_TRUE(is_copied());
    EXPECT_EQ(summary.bytes_sent, (6 * chunk) + 5);
    EXPECT_EQ(summary.totals.bytes_copied, summary.bytes_sent);
    EXPECT_EQ(summary.totals.bytes_done, summary.bytes_sent);
    EXPECT_EQ(destination->count("put_chunk"), 6U);
    EXPECT_EQ(reports.at("large").evidence->crc64, objects::crc64(noise((5 * chunk) + 1)));
    EXPECT_EQ(fs::last_write_time(dst / "large"), fs::last_write_time(src / "large"));
    EXPECT_EQ(metrics.value("holdfast_transfer_objects_total", {{"outcome", "copied"}}), 7);
    EXPECT_THAT(client.queues().value(), IsEmpty());
    EXPECT_THAT(transfer::list_transfers(client).value(), IsEmpty());
}

TEST_F(Copying, MakesOneReadAndOneWriteForASmallObjectAndNoneForAnUnchangedOne) {
    write_tree(src, numbered_files(30));
    source->page_size = 7;
    destination->page_size = 11;
    // A destination's time must be later than its source's, and the file system's clock is coarse.
    ASSERT_TRUE(eventually([&] {
        folder.write("tick", "");
        return fs::last_write_time(folder / "tick") > fs::last_write_time(src / "f0029");
    }));
    EXPECT_TRUE(ended_with(copy(), 30, 0));
    EXPECT_TRUE(ended_with(copy(), 0, 30));
    EXPECT_EQ(source->count("read") + source->count("stat"), 30U);
    EXPECT_EQ(destination->count("put") + destination->count("stat") + destination->count("read"), 30U);
}

TEST_F(Copying, SeesAChangeThatKeepsTheSizeAndTheTime) {
    write_tree(src, {{"a", "old"}, {"b", "old"}, {"c", "old"}});
    ASSERT_TRUE(ended_with(copy(), 3, 0));
    const auto time = fs::last_write_time(src / "a");
    write_tree(src, {{"a", "new"}});
    fs::last_write_time(src / "a", time);
    fs::remove(dst / "b");
    options.skip = transfer::SkipRule::size_only;
    EXPECT_TRUE(ended_with(copy(), 1, 2));
    options.skip = transfer::SkipRule::usual;
    EXPECT_TRUE(ended_with(copy(), 1, 2));
    EXPECT_TRUE(is_copied());

    write_tree(dst, {{"c", "rot"}});
    fs::last_write_time(dst / "c", fs::last_write_time(src / "c"));
    options.skip = transfer::SkipRule::no_clobber;
    EXPECT_TRUE(ended_with(copy(), 0, 3));
    options.skip = transfer::SkipRule::checksum;
    EXPECT_TRUE(ended_with(copy(), 1, 2));
    EXPECT_TRUE(is_copied());
}

TEST_F(Copying, SeesThroughTheFixedDateOfAPackagingTool) {
    write_tree(src, {{"version", "1.0.2"}});
    write_tree(dst, {{"version", "1.0.1"}});
    destination->disguise = [](objects::Object& object) { object.written += 1h; };
    const auto date = std::chrono::file_clock::from_sys(std::chrono::sys_seconds{499162500s});
    fs::last_write_time(src / "version", date);
    fs::last_write_time(dst / "version", date);
    EXPECT_TRUE(ended_with(copy(), 1, 0));
    EXPECT_TRUE(ended_with(copy(), 0, 1));
}

TEST_F(Copying, ReplacesACopyOfAnotherTreeWithTheSameSizesAndTimes) {
    if (::setxattr(src.c_str(), "user.test", "", 0, 0) != 0) {
        GTEST_SKIP() << "the temporary folder has no extended attributes";
    }
    const fs::path other = folder / "other";
    const auto time = std::chrono::file_clock::from_sys(std::chrono::sys_seconds{1'700'000'000s}) + 500ms;
    for (const auto& [root, seed] : {std::pair(src, 1U), std::pair(other, 2U)}) {
        write_tree(root, {{"small", noise(5, seed)}, {"large", noise(2 * chunk, seed)}, {"alike", "x"}});
        for (const char* key : {"small", "large", "alike"}) {
            fs::last_write_time(root / key, time);
        }
    }
    ASSERT_TRUE(ended_with(copy(), 3, 0));
    watch(transfer::open_route(other.string(), dst.string()).value());
    destination->disguise = [](objects::Object& object) { object.written += 1h; };
    EXPECT_TRUE(ended_with(copy(), 2, 1));
    EXPECT_TRUE(holds_exactly(dst, read_tree(other)));
    EXPECT_TRUE(ended_with(copy(), 0, 3));
    EXPECT_EQ(reports.at("large").reason, "copied from this version");

    // Another program's write leaves the attribute there.
    write_tree(dst, {{"small", "wrong"}});
    EXPECT_TRUE(ended_with(copy(), 1, 2));
}

TEST_F(Copying, TrustsTheTimeOfAnotherProgramsFileUnlessItIsAWholeSecond) {
    const auto second = std::chrono::file_clock::from_sys(std::chrono::sys_seconds{1'700'000'000s});
    for (const fs::path& root : {src, dst}) {
        write_tree(root, {{"unpacked", root.filename()}, {"written", "same"}});
        fs::last_write_time(root / "unpacked", second);
        fs::last_write_time(root / "written", second + 1us);
    }
    destination->disguise = [](objects::Object& object) { object.written += 1h; };
    EXPECT_TRUE(ended_with(copy(), 1, 1));
    EXPECT_EQ(reports.at("written").reason, "equal size and times");
    EXPECT_TRUE(is_copied());
}

TEST_F(Copying, StoresResultsWhileAnotherObjectIsStuck) {
    write_tree(src, numbered_files(3));
    options.concurrency = 64;
    destination->before = [&](const StoreCall& call) {
        EXPECT_TRUE(call.name != "put" || eventually([&] {
                        return call.key == "f0000"
                                   ? transfer::list_transfers(client).value().at(0).totals.copied == 2
                                   : destination->count("put") == 3;
                    }));
        return Result<>();
    };
    EXPECT_TRUE(ended_with(copy(), 3, 0));
}

TEST_F(Copying, ListsBothSidesAtOnce) {
    write_tree(src, numbered_files(6));
    write_tree(dst, numbered_files(6));
    source->page_size = destination->page_size = 2;
    source->before = [&](const StoreCall& call) {
        EXPECT_TRUE(call.name != "list" ||
                    eventually([&] { return destination->count("list") == source->count("list"); }));
        return Result<>();
    };
    EXPECT_TRUE(ended_with(copy(), 0, 6));
}

TEST_F(Copying, VerifiesAnObjectThatTheListingPassedOver) {
    write_tree(src, {{"a", "1"}});
    write_tree(dst, {{"a", "1"}});
    destination->disguise = [&](objects::Object& object) {
        object.key = destination->count("stat") == 0 ? "b" : object.key;
    };
    EXPECT_TRUE(ended_with({transfer::verify(route, {}, options).value()}, 0, 1));
}

TEST_F(Copying, AsksForEachObjectWhereTheDestinationHoldsFarMore) {
    write_tree(dst, numbered_files(40));
    write_tree(src, {{"f0039", "other"}, {"g", "new"}});
    destination->page_size = 2;
    EXPECT_TRUE(ended_with(copy(), 2, 0));
    EXPECT_EQ(destination->count("list"), 4U);
    EXPECT_EQ(read_file(dst / "f0039"), "other");
}

TEST_F(Copying, StreamsAChunkThatIsLargerThanItsMemory) {
    write_tree(src, {{"large", noise(20 * chunk)}});
    destination->can.min_chunk_bytes = 9 * chunk;
    options.memory_bytes = 4 * chunk;
    source->before = [&](const StoreCall& call) {
        EXPECT_LE(call.bytes.size(), options.memory_bytes);
        return Result<>();
    };
    EXPECT_TRUE(ended_with(copy(), 1, 0));
    EXPECT_EQ(destination->count("put_chunk"), 3U);
    EXPECT_TRUE(is_copied());
}

TEST_F(Copying, KeepsToItsBandwidth) {
    write_tree(src, {{"large", noise(14 * chunk)}});
    options.bytes_per_second = 64 * chunk;
    const auto began = std::chrono::steady_clock::now();
    EXPECT_TRUE(ended_with(copy(), 1, 0));
    EXPECT_GE(std::chrono::steady_clock::now() - began, 150ms);
}

TEST_F(Copying, StopsListingWhileObjectsWait) {
    write_tree(src, numbered_files(3100));
    std::atomic<bool> go = false;
    source->before = [&](const StoreCall& call) {
        return call.name == "read" && eventually([&] { return go.load(); }) ? interrupt() : Result<>();
    };
    auto running = std::async(std::launch::async, [&] { return copy(); });
    const auto pending = [&] {
        const auto transfers = transfer::list_transfers(client).value();
        return transfers.empty() ? 0 : transfers.front().totals.pending;
    };
    EXPECT_TRUE(eventually([&] { return pending() >= 2000; }));
    EXPECT_FALSE(eventually([&] { return source->count("list") > 2; }, 150ms));
    go = true;
    EXPECT_FALSE(running.get().totals.listed);
}

TEST_P(CopyingOnStore, ResumesByChunkAndShowsItsMap) {
    write_tree(src, {{"large", noise(10 * chunk)}});
    options.concurrency = 1;
    copy_until("put_chunk", 7);
    const auto transfers = transfer::list_transfers(client).value();
    ASSERT_EQ(transfers.size(), 1U);
    EXPECT_THAT(to_json(transfers.front()), HasSubstr(R"("state":"interrupted")"));
    EXPECT_THAT(to_json(transfers.front()), HasSubstr(R"("chunks":"######....")"));
    EXPECT_FALSE(fs::exists(dst / "large"));

    // The chunk size of an upload is the one that it began with.
    options.chunk_bytes = 3 * chunk;
    const Summary summary = copy();
    EXPECT_TRUE(ended_with(summary, 1, 0));
    EXPECT_EQ(summary.bytes_sent, 4 * chunk);
    EXPECT_TRUE(is_copied());
}

TEST_F(Copying, DoesNotTakeFinishedJobsForProofWhenItResumes) {
    write_tree(src, numbered_files(20));
    source->page_size = 5;
    options.concurrency = 1;
    copy_until("put", 12);
    fs::remove(dst / "f0001");
    write_tree(src, {{"f0002", "changed"}, {"a new one", "x"}});
    EXPECT_TRUE(copy().succeeded());
    EXPECT_TRUE(is_copied());
    EXPECT_EQ(destination->count("put"), 24U);
}

TEST_P(CopyingOnStore, SharesOneObjectWithAProcessThatJoins) {
    write_tree(src, {{"large", noise(12 * chunk)}});
    options.concurrency = 2;
    options.on_object = {};
    // Neither gets far until both are sending.
    destination->before = [&](const StoreCall& call) {
        EXPECT_TRUE(call.name != "put_chunk" ||
                    eventually([&] { return destination->count("put_chunk") >= 4; }));
        return Result<>();
    };
    auto first = transfer::Copy::enter(client, route, options).value();
    auto second = transfer::Copy::enter(backend->open(), route, options).value();
    EXPECT_EQ(first.start(), transfer::Start::started);
    EXPECT_EQ(second.start(), transfer::Start::joined);
    auto other = std::async(std::launch::async, [&] { return second.run().value(); });
    const Summary mine = first.run().value();
    const Summary theirs = other.get();
    EXPECT_TRUE(ended_with(mine, 1, 0));
    EXPECT_TRUE(ended_with(theirs, 1, 0));
    EXPECT_GE(std::min(mine.bytes_sent, theirs.bytes_sent), 2 * chunk);
    EXPECT_EQ(mine.bytes_sent + theirs.bytes_sent, 12 * chunk);
    EXPECT_TRUE(is_copied());
}

TEST_F(Copying, TellsTwoDestinationsApart) {
    write_tree(src, {{"large", noise(4 * chunk)}});
    copy_until("put_chunk", 2);
    const auto elsewhere = transfer::open_route(src.string(), folder / "other").value();
    EXPECT_EQ(transfer::Copy::enter(client, elsewhere, options).value().start(), transfer::Start::started);
}

TEST_P(CopyingOnStore, AbandoningFreesTheUploadAndKeepsWhatIsCopied) {
    write_tree(src, {{"a", noise(2 * chunk)}, {"b", noise(4 * chunk)}});
    options.concurrency = 1;
    copy_until("put_chunk", 4);
    const std::string id = transfer::list_transfers(client).value().at(0).id;
    {
        const auto running = transfer::Copy::enter(client, route, options).value();
        EXPECT_TRUE(fails_with(transfer::abandon(client, id), ErrorCode::conflict));
    }
    EXPECT_TRUE(fails_with(transfer::abandon(client, "x"), ErrorCode::not_found));
    EXPECT_EQ(read_tree(dst).size(), 2U);
    EXPECT_TRUE(succeeds(transfer::abandon(client, id.substr(0, 6))));
    EXPECT_TRUE(holds_exactly(dst, {{"a", noise(2 * chunk)}}));
    EXPECT_THAT(client.queues().value(), IsEmpty());
}

TEST_F(Copying, LetsTheDestinationFetchAndStreamsWhatItCannot) {
    write_tree(src, {{"large", noise(4 * chunk)}, {"small", "x"}, {"empty", ""}});
    options.server_side = true;
    EXPECT_TRUE(is_invalid(transfer::Copy::enter(client, route, options), "server-side"));
    source->can.presigns = destination->can.fetches = true;
    destination->fetches_from = source.get();
    destination->before = [](const StoreCall& call) {
        return call.name == "fetch_chunk" && call.at == 2 ? fault(Fault::permanent) : Result<>();
    };
    const Summary summary = copy();
    EXPECT_TRUE(ended_with(summary, 3, 0));
    EXPECT_EQ(summary.bytes_sent, chunk);
    EXPECT_TRUE(is_copied());
}

TEST_F(Copying, PreviewsAndVerifiesWithoutWriting) {
    write_tree(src, {{"same", "1"}, {"differs", "22"}, {"missing", "333"}});
    const Tree held{{"same", "1"}, {"differs", "xx"}, {"extra", "4"}};
    write_tree(dst, held);
    options.skip = transfer::SkipRule::checksum;
    const transfer::Totals preview = transfer::dry_run(route, options).value();
    EXPECT_TRUE(ended_with({preview}, 2, 1));
    EXPECT_EQ(preview.bytes_copied, 5U);
    EXPECT_TRUE(ended_with({transfer::verify(route, {}, options).value()}, 0, 1, 2));
    EXPECT_EQ(reports.at("differs").reason, "the checksums differ");
    EXPECT_EQ(reports.at("missing").reason, "it is missing");
    EXPECT_TRUE(holds_exactly(dst, held));

    // Two clouds with no checksums prove nothing until both are read.
    source->can.on_disk = destination->can.on_disk = false;
    EXPECT_TRUE(ended_with({transfer::verify(route, {}, options).value()}, 0, 0, 3));
    EXPECT_TRUE(
        ended_with({transfer::verify(route, transfer::Verification::download, options).value()}, 0, 1, 2));
}

INSTANTIATE_TEST_SUITE_P(, CopyingOnStore, ::testing::Values("sqlite", "redis"),
                         [](const auto& instance) { return instance.param; });

}  // namespace
}  // namespace holdfast::testing
