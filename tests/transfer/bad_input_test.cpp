#include <sys/stat.h>

#include "transfer/fixture.hpp"

namespace holdfast::testing {
namespace {

TEST_F(Copying, RefusesRoutesAndOptionsThatCannotWork) {
    const auto enter = [&](const std::string& from, const std::string& to) {
        return transfer::Copy::enter(client, transfer::open_route(from, to).value(), options);
    };
    EXPECT_TRUE(fails_with(enter(folder / "scr/", dst), ErrorCode::not_found, "scr"));
    EXPECT_TRUE(fails_with(enter(folder / "scr", dst), ErrorCode::not_found, "scr"));
    EXPECT_TRUE(is_invalid(enter(src, src / "."), "are the same"));
    EXPECT_TRUE(is_invalid(enter(src, src / "backup"), "inside the source"));
    EXPECT_TRUE(is_invalid(transfer::Options{.concurrency = 0}.validate(), "concurrency"));
    EXPECT_TRUE(is_invalid(transfer::Options{.chunk_bytes = 1}.validate(), "chunk size"));
    EXPECT_TRUE(is_invalid(transfer::Options{.selection = {.exclude = {""}}}.validate(), "pattern"));
    EXPECT_FALSE(std::filesystem::exists(dst));
    EXPECT_TRUE(ended_with(copy(), 0, 0));
}

TEST_F(Copying, CopiesWhatWasListedBeforeAPageFailedAndGoesOnFromThere) {
    write_tree(src, numbered_files(6));
    source->page_size = 2;
    source->before = [](const StoreCall& call) {
        return call.name == "list" && call.key == "f0003" ? fault(Fault::transient) : Result<>();
    };
    EXPECT_THAT(copy().interruption.value().message, HasSubstr("cannot list the source"));
    EXPECT_EQ(read_tree(dst).size(), 4U);
    EXPECT_FALSE(transfer::dry_run(route, options));
    source->before = {};
    EXPECT_TRUE(ended_with(copy(), 6, 0));
}

TEST_F(Copying, LeavesOutLinksPipesAndWhatVanishes) {
    write_tree(src, {{"kept", "x"}, {"goes", "y"}, {"large goes", noise(3 * chunk)}});
    std::filesystem::create_symlink("kept", src / "link");
    ASSERT_EQ(::mkfifo((src / "pipe").c_str(), 0600), 0);
    source->before = [&](const StoreCall& call) {
        if (call.name == "read" && call.key.ends_with("goes")) {
            std::filesystem::remove(src / call.key);
        }
        return Result<>();
    };
    EXPECT_TRUE(ended_with(copy(), 1, 4));
    EXPECT_TRUE(holds_exactly(dst, {{"kept", "x"}}));
    for (const char* key : {"goes", "large goes", "link", "pipe"}) {
        EXPECT_EQ(reports.at(key).outcome, Outcome::left_out) << key;
    }
}

TEST_F(Copying, FailsIfTheWholeSourceGoesAway) {
    write_tree(src, {{"a", "1"}, {"large", noise(3 * chunk)}});
    source->after = [&](const StoreCall& call) {
        if (call.name == "list") {
            std::filesystem::rename(src, folder / "moved");
        }
        return Result<>();
    };
    EXPECT_TRUE(ended_with(copy(), 0, 0, 2));
    EXPECT_THAT(reports.at("a").reason, HasSubstr("folder is gone"));
}

TEST_F(Copying, NeverWritesIntoItsSourceWhenThatIsInsideTheDestination) {
    const Tree tree{{"x", "outer"}, {"d/x", "the inner one"}};
    write_tree(dst / "d", tree);
    watch(transfer::open_route((dst / "d").string(), dst.string()).value());
    EXPECT_TRUE(ended_with(copy(), 1, 0, 1));
    EXPECT_TRUE(holds_exactly(dst / "d", tree));
    EXPECT_EQ(read_file(dst / "x"), "outer");
}

TEST_F(Copying, NeedsNoPermissionToListForAListOfKeys) {
    write_tree(src, {{"a", "1"}});
    source->before = [](const StoreCall& call) {
        return call.name == "probe" ? fault(Fault::permanent) : Result<>();
    };
    EXPECT_FALSE(transfer::Copy::enter(client, route, options));
    options.selection.files_from = "\na\n";
    EXPECT_TRUE(ended_with(copy(), 1, 0));
}

TEST_F(Copying, RefusesByNameWhatCannotBeCopiedAndCopiesTheRest) {
    write_tree(src, {{"a", "1"}, {"archived", "2"}, {"closed", ""}, {"escapes", "3"}, {"f/g", "4"}});
    write_tree(dst, {{"f", "in the way"}});
    source->disguise = [](objects::Object& object) {
        object.archived = object.key == "archived";
        object.kind = object.key == "closed" ? objects::ObjectKind::closed : object.kind;
        object.key = object.key == "escapes" ? "d/../../x" : object.key;
    };
    EXPECT_TRUE(ended_with(copy(), 1, 0, 4));
    EXPECT_THAT(reports.at("archived").reason, HasSubstr("restore it"));
    EXPECT_THAT(reports.at("d/../../x").reason, HasSubstr("'..'"));
    EXPECT_TRUE(holds_exactly(dst, {{"a", "1"}, {"f", "in the way"}}));
    EXPECT_FALSE(folder.has("x"));
}

TEST_F(Copying, ReadsAListOfKeysAsPeopleSaveItAndFailsThoseThatAreNotThere) {
    const Tree wanted{{"a", "1"}, {"d/b c", "2"}, {"large", noise(3 * chunk)}};
    write_tree(src, wanted);
    write_tree(src, {{"unlisted", "3"}, {"a.tmp", "4"}});
    folder.write("outside", "secret");
    options.selection = {.exclude = {"*.tmp"},
                         .files_from =
                             "\xef\xbb\xbf"
                             "a\r\n\r\n  \n./d/b c\r\na\na.tmp\ra \n../outside\n/large"};
    EXPECT_TRUE(ended_with(copy(), 3, 0, 2));
    EXPECT_TRUE(holds_exactly(dst, wanted));
    EXPECT_THAT(reports.at("a ").reason, HasSubstr("spaces"));
    EXPECT_EQ(source->count("list"), 0U);
}

TEST_F(Copying, StopsIfItsReportCannotBeWritten) {
    write_tree(src, {{"a", "1"}});
    options.on_object = [](const auto& /*report*/) { return Result<>(fail(Error::permanent("no room"))); };
    EXPECT_EQ(copy().interruption.value().message, "no room");
}

}  // namespace
}  // namespace holdfast::testing
