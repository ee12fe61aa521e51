#include <holdfast/core/health.hpp>

#include "transfer/fixture.hpp"

namespace holdfast::testing {
namespace {

/// Meets each call of a copy in turn with `mishap`, before it and after it, and then lets the copy end.
void at_every_step(const std::function<Result<>(CopyRig&)>& mishap, std::uint32_t attempts = 3) {
    CopyRig rig;
    rig.options.attempts = attempts;
    rig.options.concurrency = 1;
    write_tree(rig.src, {{"large", noise(2 * chunk)}, {"small", "x"}});
    bool reached = true;
    int step = 0;
    for (; reached; ++step) {
        SCOPED_TRACE(step);
        std::filesystem::remove_all(rig.dst);
        std::atomic<int> steps = 0;
        rig.source->before = rig.source->after = rig.destination->before =
            rig.destination->after = [&](const StoreCall& call) {
                return call.name != "probe" && steps++ == step ? mishap(rig) : Result<>();
            };
        Summary summary = rig.copy();
        reached = steps > step;
        const std::uint64_t sent_first = summary.interruption ? summary.bytes_sent : 0;
        summary = summary.interruption ? rig.copy() : summary;
        ASSERT_TRUE(summary.succeeded()) << ended_with(summary, 2, 0).message();
        ASSERT_EQ(summary.totals.copied + summary.totals.skipped, 2U);
        ASSERT_TRUE(rig.is_copied());
        ASSERT_LE(sent_first + summary.bytes_sent, (3 * chunk) + 2);
    }
    EXPECT_GT(step, 20);
}

TEST(CopyingWithFaults, SurvivesAnInterruptionAtEveryStep) {
    at_every_step([](CopyRig& rig) { return rig.interrupt(); });
}

TEST(CopyingWithFaults, SurvivesAFailureAtEveryStep) {
    at_every_step([](CopyRig& /*rig*/) { return fault(Fault::transient); });
}

TEST(CopyingWithFaults, SurvivesALostReplyAtEveryStepWithOneAttempt) {
    at_every_step([](CopyRig& /*rig*/) { return fault(Fault::unknown_outcome); }, 1);
}

TEST_P(CopyingOnStore, StartsAnObjectAgainWhenItsSourceIsReplaced) {
    write_tree(src, {{"large", noise(20 * chunk, 1)}, {"small", "old"}});
    std::atomic<bool> large_replaced = false;
    std::atomic<bool> small_replaced = false;
    source->before = [&](const StoreCall& call) {
        if (call.name == "read" && call.at == 8 * chunk && !large_replaced.exchange(true)) {
            write_tree(src, {{"large", noise(20 * chunk, 2)}});
        }
        if (call.name == "read" && call.key == "small" && !small_replaced.exchange(true)) {
            write_tree(src, {{"small", "newer"}});
        }
        return Result<>();
    };
    EXPECT_TRUE(ended_with(copy(), 2, 0));
    EXPECT_TRUE(holds_exactly(dst, {{"large", noise(20 * chunk, 2)}, {"small", "newer"}}));
}

TEST_F(Copying, GivesUpOnASourceThatKeepsChanging) {
    write_tree(src, {{"log", noise(2 * chunk)}});
    options.concurrency = 1;
    source->before = [&](const StoreCall& call) {
        std::ofstream(src / "log", std::ios::app) << (call.name == "read" ? "more" : "");
        return Result<>();
    };
    EXPECT_TRUE(ended_with(copy(), 0, 0, 1));
    EXPECT_TRUE(holds_exactly(dst, {}));
}

TEST_F(Copying, LosesARaceForOneNameAndLeavesTheWinner) {
    write_tree(src, {{"large", noise(3 * chunk)}, {"small", "mine"}, {"twin", "alike"}});
    destination->before = [&](const StoreCall& call) {
        if (call.name == "commit" || call.name == "put") {
            write_tree(dst, {{call.key, call.key == "twin" ? "alike" : "rival"}});
        }
        return Result<>();
    };
    EXPECT_TRUE(ended_with(copy(), 1, 0, 2));
    EXPECT_THAT(reports.at("large").reason, HasSubstr("something else was written"));
    EXPECT_TRUE(holds_exactly(dst, {{"large", "rival"}, {"small", "rival"}, {"twin", "alike"}}));
}

// S3 dates an object by the start of its upload.
TEST_F(Copying, LosesARaceToAnUploadThatBeganLongBefore) {
    write_tree(src, {{"large", noise(3 * chunk)}});
    destination->disguise = [](objects::Object& object) { object.written -= 1h; };
    destination->before = [&](const StoreCall& call) {
        write_tree(dst, call.name == "commit" && destination->count("commit") == 1 ? Tree{{"large", "rival"}}
                                                                                   : Tree{});
        return Result<>();
    };
    EXPECT_TRUE(ended_with(copy(), 0, 0, 1));
    EXPECT_TRUE(holds_exactly(dst, {{"large", "rival"}}));
}

TEST_F(Copying, LosesARaceThatIsRunBetweenTwoAttempts) {
    write_tree(src, {{"a", "mine"}});
    watch(transfer::open_route((src / "a").string(), (dst / "a").string()).value());
    source->before = [&](const StoreCall& call) {
        const bool first_read = call.name == "read" && source->count("read") == 1;
        write_tree(dst, first_read ? Tree{{"a", "rival"}} : Tree{});
        return first_read ? fault(Fault::transient) : Result<>();
    };
    EXPECT_TRUE(ended_with(copy(), 0, 0, 1));
    EXPECT_TRUE(holds_exactly(dst, {{"a", "rival"}}));
}

TEST_F(Copying, SendsAgainOnlyTheChunksThatTheDestinationHasLost) {
    write_tree(src, {{"large", noise(6 * chunk)}});
    copy_until("commit", 1);
    std::fstream(dst / read_tree(dst).begin()->first).seekp(2 * chunk) << "damage";
    const Summary summary = copy();
    EXPECT_TRUE(ended_with(summary, 1, 0));
    EXPECT_EQ(summary.bytes_sent, chunk);
    EXPECT_TRUE(is_copied());
}

TEST_F(Copying, BeginsAnotherUploadWhenTheOldOneIsGone) {
    write_tree(src, {{"large", noise(6 * chunk)}});
    for (const auto& [call, count] : {std::pair("put_chunk", 4U), std::pair("commit", 2U)}) {
        copy_until(call, count);
        std::filesystem::remove_all(dst);
        EXPECT_TRUE(ended_with(copy(), 1, 0));
        EXPECT_TRUE(is_copied());
        std::filesystem::remove_all(dst);
    }
}

TEST_F(Copying, LooksForAnOrphanOnlyIfItMayHaveLeftOne) {
    write_tree(src, {{"large", noise(2 * chunk)}});
    for (const Fault kind : {Fault::throttled, Fault::unknown_outcome}) {
        std::filesystem::remove_all(dst);
        destination->before = [this, kind](const StoreCall& call) {
            return call.name == "begin" && destination->count("begin") % 2 == 1 ? fault(kind) : Result<>();
        };
        EXPECT_TRUE(ended_with(copy(), 1, 0));
        EXPECT_EQ(destination->count("abort_orphans"), kind == Fault::throttled ? 0U : 1U);
    }
}

TEST_F(Copying, ReadsAgainWhatDoesNotMatchTheSourcesChecksum) {
    const Tree tree{{"large", noise(5 * chunk)}, {"crc", noise(9)}, {"md5", noise(8)}};
    write_tree(src, tree);
    source->disguise = [&](objects::Object& object) {
        object.md5 = objects::md5_hex(tree.at(object.key));
        object.md5_is_certain = true;
        object.crc64 =
            object.key == "md5" ? std::nullopt : std::optional(objects::crc64(tree.at(object.key)));
    };
    std::map<std::string, std::atomic<bool>> flipped;
    std::ranges::for_each(tree, [&](const auto& file) { flipped[file.first] = false; });
    source->after = [&](const StoreCall& call) {
        if (call.name == "read" && !flipped.at(call.key).exchange(true)) {
            call.bytes[3] ^= 1;
        }
        return Result<>();
    };
    const Summary summary = copy();
    EXPECT_TRUE(ended_with(summary, 3, 0));
    EXPECT_TRUE(is_copied());
    EXPECT_EQ(summary.bytes_sent, (6 * chunk) + 17);
    EXPECT_EQ(reports.at("large").evidence->source, transfer::SourceProof::crc64);
    EXPECT_EQ(reports.at("md5").evidence->source, transfer::SourceProof::md5);
}

TEST_P(CopyingOnStore, DeadLettersPoisonedObjectsAndRetriesOnlyThose) {
    write_tree(src, numbered_files(6));
    write_tree(src, {{"large", noise(8 * chunk)}});
    std::atomic<int> poisoned_puts = 0;
    destination->before = [&](const StoreCall& call) {
        const bool small = call.name == "put" && call.key == "f0002";
        poisoned_puts += small ? 1 : 0;
        return small || (call.name == "put_chunk" && call.at == 3) ? fault(Fault::transient) : Result<>();
    };
    const Summary summary = copy();
    EXPECT_TRUE(ended_with(summary, 5, 0, 2));
    EXPECT_THAT(summary.failures, ElementsAre("f0002: injected", "large: injected"));
    EXPECT_EQ(poisoned_puts, 3);
    EXPECT_EQ(read_tree(dst).size(), 5U);
    EXPECT_EQ(transfer::list_transfers(client).value().at(0).state, transfer::TransferState::failed);

    options.retry_failed = true;
    EXPECT_TRUE(ended_with(copy(), 0, 0, 2));
    EXPECT_EQ(poisoned_puts, 6);
    destination->before = {};
    EXPECT_TRUE(ended_with(copy(), 2, 0));
    EXPECT_EQ(source->count("list"), 1U);
    EXPECT_TRUE(is_copied());
    EXPECT_TRUE(is_invalid(transfer::Copy::enter(client, route, options), "nothing to retry"));
}

TEST_F(Copying, UsesNoAttemptsWhileAStoreIsAwayOrThrottles) {
    write_tree(src, numbered_files(4));
    options.attempts = 1;
    options.concurrency = 1;
    destination->can.on_disk = false;
    for (const Fault kind : {Fault::outage, Fault::throttled, Fault::transient, Fault::permanent}) {
        std::filesystem::remove_all(dst);
        // Every call fails from the first write on, until there have been five.
        destination->before = [this, kind, earlier = destination->count("put")](const StoreCall& /*call*/) {
            const std::size_t puts = destination->count("put") - earlier;
            return puts >= 1 && puts <= 5 ? fault(kind) : Result<>();
        };
        EXPECT_TRUE(ended_with(copy(), 4, 0));
    }
}

TEST_F(Copying, TakesFailuresOfAllWritesForAnOutage) {
    write_tree(src, numbered_files(30));
    options.backoff = 10ms;
    destination->before = [&](const StoreCall& call) {
        return call.name == "put" && destination->count("put") < 120 ? fault(Fault::transient) : Result<>();
    };
    options.concurrency = 16;
    EXPECT_TRUE(ended_with(copy(), 30, 0));
}

TEST_F(Copying, NarrowsItsConcurrencyWhenThrottled) {
    write_tree(src, numbered_files(64));
    destination->can.on_disk = false;
    options.concurrency = 16;
    std::atomic<double> limit = 0;
    destination->before = [&](const StoreCall& call) {
        if (destination->count("put") == 150) {
            limit = metrics.value("holdfast_adaptive_limit", {{"dependency", "copy-destination"}});
        }
        return call.name == "put" && limit == 0 && destination->count("put") < 200 ? fault(Fault::throttled)
                                                                                   : Result<>();
    };
    EXPECT_TRUE(ended_with(copy(), 64, 0));
    EXPECT_GT(limit, 0);
    EXPECT_LT(limit, 16);
}

TEST_F(Copying, EndsWhenItsPatienceDoesOrTheDiskIsFullAndKeepsWhatItHasDone) {
    write_tree(src, {{"large", noise(6 * chunk)}});
    options.concurrency = 1;
    options.patience = 50ms;
    for (const auto& [kind, text] :
         {std::pair(Fault::outage, "no progress for 50ms"), {Fault::disk_full, "injected"}}) {
        std::filesystem::remove_all(dst);
        destination->before = [trouble = kind](const StoreCall& call) {
            return call.name == "put_chunk" && call.at == 4 ? fault(trouble) : Result<>();
        };
        const Summary summary = copy();
        EXPECT_THAT(summary.interruption.value().message, HasSubstr(text));
        EXPECT_EQ(summary.totals.failed, 0U);
        destination->before = {};
        EXPECT_EQ(copy().bytes_sent, 2 * chunk);
        EXPECT_TRUE(is_copied());
    }
}

TEST_F(Copying, IsNotReadyDuringAnOutage) {
    write_tree(src, numbered_files(1));
    options.backoff = 10ms;
    options.patience = 20s;
    destination->before = [](const StoreCall& call) {
        const bool is_seen = std::ranges::count(health_troubles(), "a copy is waiting for an object store",
                                                &holdfast::Health::reason) > 0;
        return call.name == "put" && !is_seen ? fault(Fault::outage) : Result<>();
    };
    EXPECT_TRUE(ended_with(copy(), 1, 0));
    EXPECT_THAT(health_troubles(), IsEmpty());
}

TEST_F(Copying, FailsAtOnceIfItNeverConnected) {
    destination->can.on_disk = false;
    destination->before = [](const StoreCall& /*call*/) { return fault(Fault::outage); };
    EXPECT_TRUE(fails_with(transfer::Copy::enter(client, route, options), ErrorCode::circuit_open,
                           "the destination"));
    EXPECT_THAT(transfer::list_transfers(client).value(), IsEmpty());
}

}  // namespace
}  // namespace holdfast::testing
