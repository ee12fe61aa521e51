#include <random>
#include <set>

#include "objects/conformance.hpp"
#include "support/seed.hpp"

namespace holdfast::testing {

using ::testing::ElementsAre;

INSTANTIATE_TEST_SUITE_P(Objects, EveryStore, ::testing::Values("File", "S3", "Azure"),
                         [](const auto& instance) { return instance.param; });

TEST_P(EveryStore, ListsOddNamesExactlyAndInByteOrderFromAnyPosition) {
    const std::vector<std::string> keys{" ",     "100%", "100%25", "A",      "a b", "a+b",
                                        "a-b",   "a.b",  "a/b/c",  "a/c",    "a0",  "q?x=1&y",
                                        "t<&>'", "x#y",  "é",      "日本/語"};
    for (const std::string& key : std::vector(keys.rbegin(), keys.rend())) {
        ASSERT_TRUE(succeeds(put_text(*store, key, key))) << key;
    }
    EXPECT_EQ(keys_of(*store), keys);
    EXPECT_EQ(keys_of(*store, {.limit = 3}), keys);

    std::vector<std::string> found;
    for (std::optional<std::string> position = ""; position;) {
        const Page page = open()->list({.position = *position, .limit = 3}, {}).value();
        EXPECT_LE(page.objects.size(), 3U);
        for (const Object& object : page.objects) {
            std::string bytes(object.size, '\0');
            EXPECT_TRUE(succeeds(store->read(object, 0, bytes, {}))) << object.key;
            found.push_back(bytes);
        }
        position = page.next;
    }
    EXPECT_EQ(found, keys);

    const std::vector<std::string> rest(keys.begin() + 9, keys.end());
    EXPECT_EQ(keys_of(*store, {.after = "a/b/c", .limit = 2}), rest);
    const std::string early = *store->list({.limit = 2}, {}).value().next;
    EXPECT_EQ(keys_of(*store, {.position = early, .after = "a/bz", .limit = 2}), rest);
    for (auto key = keys.begin(); key != keys.end(); ++key) {
        for (const char* absent : {"", "!"}) {
            EXPECT_EQ(keys_of(*store, {.after = *key + absent, .limit = 4}), std::vector(key + 1, keys.end()))
                << *key << absent;
        }
    }
}

TEST_P(EveryStore, NoKeyOfATreeIsLostBetweenPages) {
    std::mt19937_64 random(test_seed(5));
    std::set<std::string> keys;
    while (keys.size() < 60) {
        std::string key;
        for (auto depth = random() % 4; depth > 0; --depth) {
            key += std::array{"d/", "d-/", "d0/"}[random() % 3];
        }
        keys.insert(key + std::array{"a", "d.x", "d1", "z"}[random() % 4]);
    }
    for (const std::string& key : keys) {
        ASSERT_TRUE(succeeds(put_text(*store, key, "")));
    }
    for (const std::uint32_t limit : {1U, 2U, 3U, 7U, 20U}) {
        EXPECT_EQ(keys_of(*store, {.limit = limit}), std::vector(keys.begin(), keys.end())) << limit;
    }
    std::vector<std::pair<std::string, std::size_t>> positions;
    std::size_t listed = 0;
    for (Page page{.next = ""}; page.next; listed += page.objects.size()) {
        positions.emplace_back(*page.next, listed);
        page = store->list({.position = *page.next, .limit = 7}, {}).value();
    }
    if (GetParam() == "S3") {
        server->restart();
    }
    for (const auto& [position, before] : positions) {
        EXPECT_EQ(keys_of(*open(), {.position = position, .limit = 7}).size(), keys.size() - before)
            << before;
    }
    store = open();
    for (const char* after : {"b", "d-/b", "d/", "d/d/e", "d0/d-/d0/zz"}) {
        EXPECT_EQ(keys_of(*store, {.after = after, .limit = 5}),
                  std::vector(keys.upper_bound(after), keys.end()))
            << after;
    }
}

TEST_P(EveryStore, ARootWithNothingIsMissing) {
    EXPECT_TRUE(fails_as(store->list({}, {}), Fault::vanished));
    EXPECT_FALSE(store->stat("nothing", {}).value());
    ASSERT_TRUE(succeeds(put_text(*store, "d/f", "")));
    EXPECT_FALSE(store->stat("d", {}).value());
}

TEST_P(EveryStore, AListingAgreesWithStat) {
    const auto before = std::chrono::system_clock::now();
    const Write write{
        .key = "f", .size = 5, .stamp = "s1", .attributes = {.mtime = FileTime{1'234'567'890'123'456'789ns}}};
    const Written written = store->put(write, payload_of("hello"), {}).value();
    const Object listed = store->list({}, {}).value().objects.at(0);
    const Object object = stat_of(*store, "f");
    EXPECT_EQ(listed.size, 5U);
    EXPECT_EQ(listed.version, written.version);
    EXPECT_EQ(object.version, written.version);
    EXPECT_GT(listed.written, before - 2s);
    EXPECT_LT(std::chrono::abs(listed.written - object.written), 1s);
    EXPECT_EQ(object.attributes.mtime, write.attributes.mtime);
    EXPECT_EQ(listed.md5, server != nullptr ? md5_hex("hello") : "");
    if (store->capabilities().lists_attributes) {
        EXPECT_EQ(listed.attributes, object.attributes);
        EXPECT_EQ(listed.stamp, object.stamp);
        EXPECT_EQ(listed.crc64, object.crc64);
    }
}

TEST_P(EveryStore, ReadsRangesAndEmptyObjects) {
    ASSERT_TRUE(succeeds(put_text(*store, "f", "0123456789")));
    std::string buffer(4, '\0');
    std::size_t moved = 0;
    const Control counting{.on_bytes = [&](std::size_t bytes) -> Result<> {
        moved += bytes;
        return {};
    }};
    EXPECT_EQ(store->read(stat_of(*store, "f"), 6, buffer, counting).value().crc64, crc64("6789"));
    EXPECT_EQ(buffer, "6789");
    EXPECT_EQ(moved, 4U);

    ASSERT_TRUE(succeeds(put_text(*store, "empty", "")));
    const Reading reading = store->read(stat_of(*store, "empty"), 0, {}, {}).value();
    EXPECT_EQ(reading.crc64, 0U);
    EXPECT_EQ(reading.object.kind, ObjectKind::data);
}

TEST_P(EveryStore, AReadIsPinnedToItsVersion) {
    ASSERT_TRUE(succeeds(put_text(*store, "f", "first")));
    const Object first = stat_of(*store, "f");
    ASSERT_TRUE(succeeds(put_text(*store, "f", "other", first.version)));
    std::string buffer(5, '\0');
    EXPECT_TRUE(fails_as(store->read(first, 0, buffer, {}), Fault::changed));
    EXPECT_TRUE(fails_as(store->read(first, 2, std::span(buffer).first(2), {}), Fault::changed));
    const Object second = stat_of(*store, "f");
    remove("f");
    EXPECT_TRUE(fails_as(store->read(second, 0, buffer, {}),
                         GetParam() == "Azure" ? Fault::changed : Fault::vanished));
}

TEST_P(EveryStore, TheCallersErrorAndStopEndACall) {
    ASSERT_TRUE(succeeds(put_text(*store, "f", "bytes")));
    std::string buffer(5, '\0');
    const Control failing{.on_bytes = [](std::size_t) -> Result<> { return fail(Error::transient("mine")); }};
    EXPECT_TRUE(fails_with(store->read(stat_of(*store, "f"), 0, buffer, failing), ErrorCode::other, "mine"));
    EXPECT_TRUE(fails_with(store->put({.key = "g", .size = 5}, payload_of("bytes"), failing),
                           ErrorCode::other, "mine"));
    std::stop_source stop;
    stop.request_stop();
    EXPECT_TRUE(
        fails_as(store->read(stat_of(*store, "f"), 0, buffer, {.stop = stop.get_token()}), Fault::cancelled));
    EXPECT_THAT(keys_of(*store), ElementsAre("f"));
}

}  // namespace holdfast::testing
