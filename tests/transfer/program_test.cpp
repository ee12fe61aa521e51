#include "cli/program_test.hpp"

#include "transfer/fixture.hpp"

namespace holdfast::testing {
namespace {

class CopyCommand : public Cli {
protected:
    std::filesystem::path src = program.folder / "src";
    std::filesystem::path dst = program.folder / "dst";
};

TEST_F(CopyCommand, FiltersPreviewsReportsAndVerifies) {
    write_tree(src, {{"a.jpg", "1"}, {"b.png", "22"}, {"c.txt", "3"}, {"raw/d.jpg", "4"}});
    const auto with_filters = [](Words words) {
        words.insert(words.end(),
                     {"--include", "*.jpg", "--include", "*.png", "--exclude", "raw/", "src", "dst"});
        return words;
    };
    EXPECT_THAT(program.must(with_filters({"copy", "--dry-run"})),
                HasSubstr("b.png\nwould copy 2 (3B), skipped 0"));
    EXPECT_FALSE(program.folder.has("dst"));

    const ProcessEnd end = program.run(with_filters({"copy", "--json", "--report", "report"}));
    EXPECT_TRUE(exits(end, 0, "in the store " + program.store));
    EXPECT_THAT(end.err, HasSubstr("started transfer"));
    EXPECT_THAT(end.out, HasSubstr(R"({"copied":2,"skipped":0,"failed":0,"bytes_sent":3,)"));
    EXPECT_TRUE(holds_exactly(dst, {{"a.jpg", "1"}, {"b.png", "22"}}));
    EXPECT_EQ(program.lines_of("report").size(), 2U);
    EXPECT_THAT(program.folder.read("report"),
                HasSubstr(fmt::format(
                    R"({{"key":"a.jpg","outcome":"copied","size":1,"crc64":"{:016x}","proof":"synced")",
                    objects::crc64("1"))));
    EXPECT_EQ(program.must(with_filters({"verify"})), "verified 2, left out 0, failed 0\n");
    EXPECT_TRUE(exits(program.run({"verify", "src", "dst"}), 1, "failed: c.txt: it is missing"));
}

TEST_F(CopyCommand, CopiesOneFileToANameOrIntoAFolder) {
    write_tree(src, {{"a", "1"}, {"b", "2"}});
    program.must({"copy", "src/a", "dst/renamed"});
    program.must({"copy", "src/a", "dst"});
    program.must({"copy", "src", "dst/new/", "--files-from", "-"}, "b\n");
    EXPECT_TRUE(holds_exactly(dst, {{"a", "1"}, {"renamed", "1"}, {"new/b", "2"}}));
}

TEST_F(CopyCommand, LogsProgressAsInformation) {
    write_tree(src, {{"a", noise(4 * chunk)}});
    const ProcessEnd end = program.run(
        {"copy", "src", "dst", "--log-format", "json", "--progress", "5ms", "--bwlimit", "256KiB"});
    EXPECT_TRUE(exits(end, 0, R"("level":"info","message":"0B/64KiB)"));
    EXPECT_THAT(end.err, ::testing::Not(HasSubstr("warning")));
}

TEST_F(CopyCommand, SaysWhatIsWrong) {
    write_tree(src, {{"f/g", "1"}, {"h", "2"}});
    write_tree(dst, {{"f", "in the way"}});
    EXPECT_TRUE(exits(program.run({"copy", "scr", "dst"}), 2, "scr"));
    EXPECT_TRUE(exits(program.run({"copy", "gs://b/k", "dst"}), 2, "gs://"));
    EXPECT_TRUE(exits(program.run({"copy", "src", "dst", "--bwlimit", "fast"}), 2, "--bwlimit"));
    EXPECT_TRUE(exits(program.run({"copy", "src", "dst", "--files-from", "nothing"}), 2, "nothing"));
    EXPECT_TRUE(exits(program.run({"copy", "src", "dst", "--report", "no/report"}), 2, "no/report"));
    EXPECT_TRUE(exits(program.run({"transfers", "abandon"}), 2, "abandon ID"));
    EXPECT_TRUE(exits(program.run({"copy", "src", "dst"}), 1, "failed: f/g: "));
    EXPECT_THAT(program.must({"transfers"}), HasSubstr("failed"));
    std::filesystem::remove(dst / "f");
    EXPECT_THAT(program.must({"copy", "src", "dst", "--retry-failed"}),
                HasSubstr("copied 1 (1B), skipped 0"));
    EXPECT_EQ(program.must({"transfers", "list", "--json"}), "");
}

class CopyCommandOnStore : public CliOnStore {};

TEST_P(CopyCommandOnStore, ResumesFromAnotherFolderAfterAKill) {
    const Tree tree{{"large", noise(64 * chunk)}};
    write_tree(program.folder / "src", tree);
    Process first = program.start({"copy", "src", "dst", "--chunk-size", "16KiB", "-j", "2", "--bwlimit",
                                   "1MiB/s", "--lease", "500ms", "--progress", "20ms"});
    const Client client = backend->open();
    const auto chunks_done = [&] {
        const auto transfers = transfer::list_transfers(client).value();
        return transfers.empty() || transfers.front().in_flight.empty()
                   ? 0
                   : std::ranges::count(transfers.front().in_flight.front().chunks,
                                        transfer::ChunkState::done);
    };
    ASSERT_TRUE(
        eventually([&] { return chunks_done() >= 8 && first.err().find("/1MiB") != std::string::npos; }));
    first.kill();
    ASSERT_TRUE(eventually([&] {
        return transfer::list_transfers(client).value().at(0).state == transfer::TransferState::interrupted;
    }));
    const auto left = static_cast<std::size_t>(64 - chunks_done());

    const ProcessEnd end = program.shell("cd src && holdfast copy . ../dst/ --json --lease 500ms");
    EXPECT_TRUE(exits(end, 0, "resumed transfer"));
    EXPECT_THAT(end.out, HasSubstr(fmt::format(R"("bytes_sent":{},)", left * chunk)));
    EXPECT_TRUE(holds_exactly(program.folder / "dst", tree));
}

INSTANTIATE_TEST_SUITE_P(, CopyCommandOnStore, ::testing::Values("sqlite", "redis"),
                         [](const auto& instance) { return instance.param; });

}  // namespace
}  // namespace holdfast::testing
