#include <future>

#include "objects/conformance.hpp"

namespace holdfast::testing {

using ::testing::ElementsAre;

TEST_P(EveryStore, APutIsConditionalAndSafeToRepeat) {
    const Written first = put_text(*store, "f", "first").value();
    EXPECT_EQ(first.proof, server != nullptr ? Proof::object_crc64 : Proof::synced);
    const Written again = put_text(*open(), "f", "first").value();
    EXPECT_EQ(again.version, first.version);
    EXPECT_EQ(again.proof, first.proof);
    EXPECT_TRUE(fails_as(put_text(*store, "f", "other"), Fault::lost_race));

    ASSERT_TRUE(succeeds(put_text(*store, "f", "newer", first.version)));
    EXPECT_TRUE(succeeds(put_text(*store, "f", "newer", first.version)));
    EXPECT_TRUE(fails_as(put_text(*store, "f", "stale", first.version), Fault::lost_race));
    EXPECT_TRUE(fails_as(put_text(*store, "f", "first"), Fault::lost_race));
    EXPECT_EQ(bytes_of(*store, "f"), "newer");
}

TEST_P(EveryStore, OneOfManyRacingPutsWins) {
    std::vector<std::future<Result<Written>>> racers;
    racers.reserve(6);
    for (int racer = 0; racer < 6; ++racer) {
        racers.push_back(std::async(std::launch::async,
                                    [&, racer] { return put_text(*store, "f", std::to_string(racer)); }));
    }
    std::string winners;
    for (std::size_t racer = 0; racer < racers.size(); ++racer) {
        const auto result = racers[racer].get();
        winners += result ? std::to_string(racer) : "";
        EXPECT_TRUE(result || fails_as(result, Fault::lost_race));
    }
    EXPECT_EQ(bytes_of(*store, "f"), winners);
}

TEST_P(EveryStore, DamagedBytesAreRefused) {
    const Payload damaged{.size = 100, .crc64 = crc64(std::string(100, 'b')), .piece = [](std::uint64_t) {
                              return Result<std::string_view>("bbbbbbbbbx");
                          }};
    // The second time, S3 is known to check the CRC, and gets no MD5.
    for (const char* key : {"first", "second"}) {
        EXPECT_TRUE(fails_as(store->put({.key = key, .size = 100}, damaged, {}), Fault::transient));
        EXPECT_FALSE(store->stat(key, {}).value());
        ASSERT_TRUE(succeeds(put_text(*store, key, "sound")));
    }
    const TwoChunks object(*store, "big", 'a');
    EXPECT_TRUE(fails_as(store->put_chunk(object.write, object.upload, 1, damaged, {}), Fault::transient));
}

TEST_P(EveryStore, APayloadMayComeInPieces) {
    const std::string bytes = "a payload in several pieces";
    const Payload pieces{.size = bytes.size(), .crc64 = crc64(bytes), .piece = [&](std::uint64_t offset) {
                             return Result<std::string_view>(std::string_view(bytes).substr(offset, 4));
                         }};
    ASSERT_TRUE(succeeds(store->put({.key = "f", .size = bytes.size()}, pieces, {})));
    EXPECT_EQ(bytes_of(*store, "f"), bytes);
}

TEST_P(EveryStore, AnUploadAppearsOnlyAtItsCommitWhichAnyProcessMayRepeat) {
    ASSERT_TRUE(succeeds(put_text(*store, "other", "")));
    TwoChunks object(*store, "d/big", 'a');
    object.stage();
    EXPECT_EQ(object.send(1).value(), object.chunks[1]);
    EXPECT_FALSE(store->stat("d/big", {}).value());
    EXPECT_THAT(keys_of(*store), ElementsAre("other"));
    EXPECT_THAT(open()->missing(object.write, object.upload, object.chunks, {}).value(), ElementsAre());
    EXPECT_TRUE(is_invalid(store->commit(object.write, object.upload, std::span(object.chunks).first(1), {}),
                           "each of the object's chunks"));

    const Written written = open()->commit(object.write, object.upload, object.chunks, {}).value();
    EXPECT_EQ(written.crc64, crc64(object.first + object.second));
    EXPECT_EQ(written.proof, (std::map<std::string, Proof>{{"File", Proof::synced},
                                                           {"S3", Proof::object_crc64},
                                                           {"Azure", Proof::chunk_crc64}}[GetParam()]));
    EXPECT_TRUE(object.arrived());
    EXPECT_EQ(stat_of(*store, "d/big").crc64,
              server != nullptr ? std::optional(written.crc64) : std::nullopt);
    const Written again = object.commit().value();
    EXPECT_EQ(again.version, written.version);
    EXPECT_EQ(again.proof, written.proof);

    ASSERT_TRUE(succeeds(put_text(*store, "d/big", "newer", written.version)));
    EXPECT_FALSE(object.commit());
    EXPECT_EQ(bytes_of(*store, "d/big"), "newer");
}

TEST_P(EveryStore, TwoUploadsToOneNameDoNotMixAndTheLoserFails) {
    TwoChunks winner(*store, "big", 'a');
    TwoChunks loser(*store, "big", 'm');
    winner.stage();
    loser.stage();
    ASSERT_TRUE(succeeds(winner.commit()));
    EXPECT_TRUE(fails_as(loser.commit(), Fault::lost_race));
    EXPECT_TRUE(succeeds(store->abort("big", loser.upload, {})));
    EXPECT_TRUE(succeeds(store->abort("big", loser.upload, {})));
    EXPECT_TRUE(winner.arrived());
}

TEST_P(EveryStore, AChunkThatIsNotReallyThereIsFoundAndOldBytesNeverStandIn) {
    TwoChunks old(*store, "big", 'a');
    old.stage();
    const std::string version = old.commit().value().version;

    TwoChunks object(*store, "big", 'm');
    object.write.replaces = version;
    object.chunks = {object.send(0).value(), old.chunks[1]};
    object.chunks[1].crc64 = crc64(object.second);
    EXPECT_TRUE(fails_as(object.commit(), Fault::chunks_gone));
    EXPECT_THAT(store->missing(object.write, object.upload, object.chunks, {}).value(), ElementsAre(1));
    EXPECT_TRUE(old.arrived());

    object.chunks[1] = object.send(1).value();
    ASSERT_TRUE(succeeds(object.commit()));
    EXPECT_TRUE(object.arrived());
}

TEST_P(EveryStore, OnlyOnesOwnOrphansAreAborted) {
    const std::vector begun{Clock::system().wall()};
    const TwoChunks orphan(*store, "big", 'a');
    const TwoChunks busy(*store, "big", 'a');
    const TwoChunks neighbour(*store, "bigger", 'a');
    const TwoChunks kept(*store, "big", 'a');
    ASSERT_TRUE(succeeds(busy.send(1)));
    ASSERT_TRUE(succeeds(store->abort_orphans(kept.write, begun, kept.upload, {})));
    for (const TwoChunks* spared : {&busy, &neighbour, &kept}) {
        EXPECT_TRUE(succeeds(spared->send(1)));
    }
    // Azure has nothing before the first block.
    if (GetParam() != "Azure") {
        EXPECT_TRUE(fails_as(orphan.send(1), Fault::upload_gone));
        EXPECT_TRUE(fails_as(store->missing(orphan.write, orphan.upload, {}, {}), Fault::upload_gone));
    }
}

TEST_P(EveryStore, NamesThatCouldLeadOutsideAreRefused) {
    for (const char* key : {"", "..", "../x", "d/../../x", "./x", "d/."}) {
        EXPECT_TRUE(fails_as(put_text(*store, key, "x"), Fault::unsafe_name)) << key;
        EXPECT_TRUE(fails_as(store->begin({.key = key, .size = 1}, 1, {}), Fault::unsafe_name)) << key;
    }
    EXPECT_TRUE(fails_as(put_text(*store, std::string(1100, 'n'), "x"), Fault::unsafe_name));
}

TEST_P(EveryStore, AFolderMarkerIsAFolder) {
    ASSERT_TRUE(succeeds(put_text(*store, "d/", "")));
    EXPECT_TRUE(succeeds(put_text(*store, "d/", "")));
    EXPECT_EQ(stat_of(*store, "d/").kind, ObjectKind::folder);
    EXPECT_TRUE(succeeds(put_text(*store, "d/f", "x")));
}

}  // namespace holdfast::testing
