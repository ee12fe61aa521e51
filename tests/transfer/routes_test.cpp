// On real MinIO and Azurite.

#include "core/text.hpp"
#include "support/object_servers.hpp"
#include "transfer/fixture.hpp"

namespace holdfast::testing {
namespace {

constexpr std::size_t mebibyte = 1 << 20;

class Routes : public ::testing::Test, protected CopyRig {
protected:
    static void SetUpTestSuite() {
        if (MinioServer::available() && AzuriteServer::available()) {
            minio.emplace().make_bucket("bucket");
            azurite.emplace().make_bucket("bucket");
        }
    }

    static void TearDownTestSuite() {
        minio.reset();
        azurite.reset();
    }

    void SetUp() override {
        if (!minio) {
            ASSERT_FALSE(environment_variable("CI")) << "MinIO and Azurite are needed";
            GTEST_SKIP() << "MinIO or Azurite is not installed, so no route is tested";
        }
        environment = minio->environment();
        environment.merge(azurite->environment());
        options.chunk_bytes = 5 * mebibyte;
    }

    void aim(const std::string& from, const std::string& to) {
        const objects::LocationOptions access{.access = {.environment = environment}};
        watch(transfer::open_route(from, to, access, access).value());
    }

    [[nodiscard]] ProcessEnd holdfast(std::vector<std::string> words) const {
        words.insert(words.begin(), HOLDFAST_BINARY_DIR "/bin/holdfast");
        words.insert(words.end(), {"--store", backend->url()});
        return run_process(std::move(words), {.folder = folder.path(), .environment = environment});
    }

    static void put(const std::string& key, const std::string& bytes, http::Headers headers = {}) {
        ASSERT_TRUE(minio->request("PUT", "/bucket/" + key, std::move(headers), bytes).ok());
    }

    static inline std::optional<MinioServer> minio;
    static inline std::optional<AzuriteServer> azurite;
    Environment environment;
};

TEST_F(Routes, AllNineCarryTheBytesAndSkipThemTheNextTime) {
    const Tree tree{{"a+b", "1"},
                    {"a b/100%", "2"},
                    {"x#y?", ""},
                    {"日本/😀", "3"},
                    {"large", noise((5 * mebibyte) + 9)}};
    write_tree(src, tree);
    // One walk that takes each route once.
    const std::vector<std::string> stops{src,
                                         folder / "1",
                                         "s3://bucket/2",
                                         "s3://bucket/3",
                                         "az://bucket/4",
                                         "az://bucket/5",
                                         "s3://bucket/6",
                                         folder / "7",
                                         "az://bucket/8",
                                         dst};
    for (std::size_t at = 1; at < stops.size(); ++at) {
        SCOPED_TRACE(stops[at - 1] + " to " + stops[at]);
        const ProcessEnd end = holdfast({"copy", stops[at - 1], stops[at], "--chunk-size", "1MiB", "--json"});
        ASSERT_THAT(end.out, HasSubstr(R"({"copied":5,"skipped":0,"failed":0,"bytes_sent":5242892,)"))
            << end.err;
        aim(stops[at - 1], stops[at]);
        EXPECT_TRUE(ended_with(copy(), 0, 5));
        EXPECT_TRUE(ended_with({transfer::verify(route).value()}, 0, 5));
    }
    EXPECT_TRUE(holds_exactly(dst, tree));
    EXPECT_EQ(std::filesystem::last_write_time(dst / "large"),
              std::filesystem::last_write_time(src / "large"));
    EXPECT_THAT(minio->request("GET", "/bucket?uploads=").body, ::testing::Not(HasSubstr("<Upload>")));
}

// The source ends as it began and has no CRC, so only the pin on each read keeps the other version out.
TEST_F(Routes, NeverMixesInAVersionThatCameAndWent) {
    const std::string original = noise(3 * chunk, 1);
    put("flicker", original);
    aim("s3://bucket/flicker", folder / "flicker");
    options.chunk_bytes = chunk;
    options.concurrency = 1;
    source->before = [&](const StoreCall& call) {
        if (call.name == "read" && source->count("read") == 2) {
            put("flicker", noise(3 * chunk, 2));
        } else if (source->count("read") >= 2) {
            put("flicker", original);
        }
        return Result<>();
    };
    EXPECT_TRUE(ended_with(copy(), 1, 0));
    EXPECT_TRUE(folder.read("flicker") == original);
}

TEST_F(Routes, AnAzureFolderIsATreeWithoutItsSlashToo) {
    ASSERT_TRUE(azurite
                    ->request("PUT", "/bucket/lake",
                              {{"x-ms-blob-type", "BlockBlob"}, {"x-ms-meta-hdi_isfolder", "true"}}, "")
                    .ok());
    write_tree(src, {{"a", "1"}});
    aim(src, "az://bucket/lake/");
    ASSERT_TRUE(ended_with(copy(), 1, 0));
    aim("az://bucket/lake", dst);
    EXPECT_TRUE(ended_with(copy(), 1, 0));
    EXPECT_TRUE(is_copied());
}

TEST_F(Routes, CarriesHeadersMetadataTierAndFolderMarkers) {
    put("site/page", "<p>",
        {{"Content-Type", "text/x-odd"}, {"Cache-Control", "no-cache"}, {"x-amz-meta-a-b", "c"}});
    put("site/empty/", "");
    ASSERT_EQ(holdfast({"copy", "s3://bucket/site", "az://bucket/site", "--tier", "Cool"}).status, 0);
    EXPECT_EQ(http::find_header(azurite->request("HEAD", "/bucket/site/page").headers, "x-ms-access-tier"),
              "Cool");
    aim("az://bucket/site/", "s3://bucket/back/");
    EXPECT_TRUE(ended_with(copy(), 2, 0));
    EXPECT_EQ(reports.at("page").evidence->destination, objects::Proof::object_crc64);
    const http::Headers headers = minio->request("HEAD", "/bucket/back/page").headers;
    EXPECT_EQ(http::find_header(headers, "content-type"), "text/x-odd");
    EXPECT_EQ(http::find_header(headers, "cache-control"), "no-cache");
    EXPECT_EQ(http::find_header(headers, "x-amz-meta-a-b"), "c");
    aim("s3://bucket/back/", dst);
    EXPECT_TRUE(ended_with(copy(), 2, 0));
    EXPECT_TRUE(std::filesystem::is_directory(dst / "empty"));
    EXPECT_TRUE(ended_with(copy(), 0, 2));
}

TEST_F(Routes, AsksNothingAboutUnchangedObjectsThatAnotherToolWrote) {
    write_tree(src, {{"same", "abc"}, {"differs", "abc"}});
    put("other/same", "abc");
    put("other/differs", "xyz");
    aim(src, "s3://bucket/other/");
    EXPECT_TRUE(ended_with(copy(), 1, 1));
    const std::size_t asked = destination->count("stat");
    EXPECT_TRUE(ended_with(copy(), 0, 2));
    EXPECT_EQ(destination->count("stat") + destination->count("read"), asked);
    EXPECT_LE(asked, 1U);
}

TEST_F(Routes, FailsOnAzureWhenARivalsCommitTakesItsBlocks) {
    write_tree(src, {{"raced", noise(4 * chunk)}});
    aim(src / "raced", "az://bucket/raced");
    options.chunk_bytes = chunk;
    copy_until("commit", 1);
    folder.write("rival", noise(4 * chunk, 2));
    ASSERT_EQ(holdfast({"copy", "rival", "az://bucket/raced", "--chunk-size", "16KiB"}).status, 0);
    EXPECT_TRUE(ended_with(copy(), 0, 0, 1));
    EXPECT_TRUE(azurite->request("GET", "/bucket/raced").body == folder.read("rival"));
}

TEST_F(Routes, FailsForAMistypedSourceOrBucket) {
    write_tree(src, {{"a", "1"}});
    for (const auto& [from, to] :
         std::vector<std::pair<std::string, std::string>>{{"s3://bucket/typo/", "dst"},
                                                          {"az://bucket/typo", "dst"},
                                                          {"s3://typo/", "dst"},
                                                          {"src", "az://typo/"},
                                                          {"src/a", "s3://typo/"}}) {
        const ProcessEnd end = holdfast({"copy", from, to});
        EXPECT_NE(end.status, 0) << from << " to " << to;
        EXPECT_THAT(end.err, HasSubstr("typo"));
    }
}

}  // namespace
}  // namespace holdfast::testing
