#include <future>

#include "transfer/buffer_pool.hpp"
#include "transfer/context.hpp"
#include "transfer/fixture.hpp"
#include "transfer/records.hpp"
#include "transfer/selection.hpp"

namespace holdfast::testing {
namespace {

using transfer::Likeness;
using transfer::SkipRule;

TEST(TransferSelection, MatchesNamesAndFoldersAtAnyDepth) {
    const std::vector<std::tuple<std::string, std::string, bool>> cases{
        {"*.jpg", "a.jpg", true},    {"*.jpg", "x/y/a.jpg", true},
        {"*.jpg", "a.jpeg", false},  {"/*.jpg", "x/a.jpg", false},
        {"./x/*", "x/a", true},      {"tmp", "a/tmp/b", true},
        {"tmp/", "a/tmp", false},    {"tmp/", "a/tmp/b", true},
        {"/tmp", "a/tmp/b", false},  {"a/*/c", "a/b/c", true},
        {"a/*/c", "a/b/b/c", false}, {"a/**/c", "a/b/b/c", true},
        {"a/**/c", "a/c", true},     {"/a/**", "a/b/c", true},
        {"a/**", "a", false},        {"/a/**.log", "a/b/c.log", true},
        {"f[0-9]?", "f1x", true},    {"\\*", "a", false},
        {"*", ".hidden", true}};
    for (const auto& [pattern, key, expected] : cases) {
        EXPECT_EQ(transfer::matches(pattern, key), expected) << pattern << " on " << key;
    }
    EXPECT_FALSE(transfer::selects({.include = {"*.jpg"}, .exclude = {"raw/"}}, "raw/a.jpg"));
}

Likeness likeness(const objects::Object& source, const objects::Object& copy,
                  SkipRule rule = SkipRule::usual) {
    return transfer::judge(source, copy, {.rule = rule, .stamp = "ours"}).likeness;
}

TEST(TransferSkipRule, NeverGoesBySizeAloneUnlessTold) {
    const objects::FileTime noon{1'800'000'000s};
    const objects::Object source{.size = 5, .written = noon};
    EXPECT_EQ(likeness(source, source), Likeness::unsure);
    EXPECT_EQ(likeness(source, source, SkipRule::size_only), Likeness::same);
    EXPECT_EQ(likeness(source, {.size = 6}, SkipRule::size_only), Likeness::different);
    EXPECT_EQ(likeness(source, {.size = 6}, SkipRule::no_clobber), Likeness::same);
    EXPECT_EQ(likeness(source, {.size = 5, .stamp = "ours"}), Likeness::same);
    EXPECT_EQ(likeness({.size = 5, .crc64 = 1}, {.size = 5, .crc64 = 2, .stamp = "ours"}),
              Likeness::different);
    EXPECT_EQ(likeness({.size = 5, .md5 = "a"}, {.size = 5, .md5 = "a"}), Likeness::same);

    objects::Object later{.size = 5, .written = noon + 1h};
    EXPECT_EQ(likeness(source, later), Likeness::unsure);
    later.attributes.mtime = noon + 1h;
    EXPECT_EQ(likeness(source, later), Likeness::unsure);
    later.attributes.mtime = noon;
    EXPECT_EQ(likeness(source, later), Likeness::same);
    EXPECT_EQ(likeness(source, later, SkipRule::checksum), Likeness::unsure);
    EXPECT_EQ(likeness({.size = 5, .written = noon + 1h, .attributes = {.mtime = noon}}, later),
              Likeness::unsure);
    later.md5 = "b";
    EXPECT_EQ(likeness({.size = 5, .written = noon, .md5 = "a"}, later), Likeness::unsure);
    later.stamp = "another";
    EXPECT_EQ(likeness(source, later), Likeness::unsure);
}

TEST(TransferSkipRule, TellsSourcesOfOneSecondApartOnDisk) {
    const objects::Object source{.size = 5, .written = objects::FileTime{1'800'000'000s}};
    const objects::Object file{.size = 5,
                               .written = source.written + 1h,
                               .attributes = {.mtime = transfer::stamped_time(source, "v1")}};
    EXPECT_EQ(transfer::judge(source, file, {.stamp = "v1", .destination_on_disk = true}).likeness,
              Likeness::same);
    EXPECT_EQ(transfer::judge(source, file, {.stamp = "v2", .destination_on_disk = true}).likeness,
              Likeness::unsure);
}

TEST(TransferBuffers, WaitForRoomAndJoinWhatIsGivenBack) {
    transfer::BufferPool pool(3 * chunk, 3);
    auto first = pool.take(chunk, {}).value();
    auto second = pool.take(chunk, {}).value();
    auto third = pool.take(chunk, {}).value();
    const char* start = first.get();
    std::stop_source stop;
    auto impatient =
        std::async(std::launch::async, [&] { return pool.take(1, stop.get_token()).has_value(); });
    stop.request_stop();
    EXPECT_FALSE(impatient.get());

    auto whole = std::async(std::launch::async, [&] { return pool.take(3 * chunk, {}).value(); });
    first.reset();
    third.reset();
    EXPECT_EQ(whole.wait_for(0s), std::future_status::timeout);
    second.reset();
    EXPECT_EQ(whole.get().get(), start);
    EXPECT_EQ(pool.lent_bytes(), 0U);
}

TEST(TransferRecords, KeepAnyBytesAndRefuseDamage) {
    const transfer::Task task{
        .key = std::string("\xff\0x", 3),
        .source = {{.size = 1ULL << 63, .crc64 = 0, .attributes = {.metadata = {{"a", ""}}}}}};
    const auto read = transfer::decode<transfer::Task>(transfer::encode(task)).value();
    EXPECT_EQ(read.key, task.key);
    EXPECT_EQ(read.source->size, task.source->size);
    EXPECT_EQ(read.source->crc64, 0U);
    EXPECT_EQ(read.source->attributes, task.source->attributes);
    EXPECT_FALSE(read.destination);
    EXPECT_FALSE(transfer::decode<transfer::Task>(R"({"key":1})"));
}

TEST_F(Copying, GrowsChunksToTheDestinationsLimits) {
    constexpr std::uint64_t mebibyte = 1 << 20;
    destination->can = {
        .min_chunk_bytes = 5 * mebibyte, .max_chunk_bytes = 5120 * mebibyte, .max_chunks = 10'000};
    const auto context = transfer::Context::create(route, options).value();
    EXPECT_EQ(context->chunk_bytes_for(50'000 * mebibyte), 5 * mebibyte);
    EXPECT_EQ(context->chunk_bytes_for((50'000 * mebibyte) + 1), 6 * mebibyte);
    EXPECT_EQ(context->chunk_bytes_for(5 * mebibyte * mebibyte), 525 * mebibyte);
}

}  // namespace
}  // namespace holdfast::testing
