// What only the clouds have, on real MinIO and Azurite.

#include "objects/conformance.hpp"

namespace holdfast::testing {
namespace {

class S3Server : public StoreTest {
    void SetUp() override { use_server<MinioServer>("MinIO"); }
};

class AzureServer : public StoreTest {
    void SetUp() override { use_server<AzuriteServer>("Azurite"); }
};

void expect_attributes_to_arrive(ObjectStore& store) {
    const Attributes attributes{
        .headers = {{"cache-control", "max-age=60"},
                    {"content-disposition", "attachment; filename=\"a b\""},
                    {"content-encoding", "gzip"},
                    {"content-language", "de"},
                    {"content-type", "text/x-odd"}},
        .metadata = {{"1a", "w"}, {"a-b", "x"}, {"a_b", "y"}, {"i0", "z z"}, {"i_", "v"}},
        .mtime = FileTime{1'500'000'000'250'000'000ns}};
    ASSERT_TRUE(succeeds(store.put({.key = "f", .size = 8, .stamp = "s1", .attributes = attributes},
                                   payload_of("not gzip"), {})));
    std::string bytes(8, '\0');
    const Object read = store.read(store.list({}, {}).value().objects.at(0), 0, bytes, {}).value().object;
    EXPECT_EQ(bytes, "not gzip");
    EXPECT_EQ(read.attributes, attributes);
    EXPECT_EQ(read.stamp, "s1");
    EXPECT_EQ(read.crc64, crc64(bytes));
    EXPECT_EQ(read.md5, md5_hex(bytes));
    EXPECT_TRUE(read.md5_is_certain);

    TwoChunks object(store, "page.HTML", 'a');
    object.stage();
    ASSERT_TRUE(succeeds(object.commit()));
    EXPECT_EQ(stat_of(store, "page.HTML").attributes.headers.at("content-type"), "text/html");
}

void expect_a_presigned_read(ObjectStore& store) {
    ASSERT_TRUE(succeeds(put_text(store, "a b+c", "secret")));
    const std::string url = store.presign(stat_of(store, "a b+c"), 10min).value();
    EXPECT_EQ(http::Client::create({.proxy = ""}).value().send({.url = url}).value().body, "secret");
}

TEST_F(S3Server, CarriesAttributes) {
    expect_attributes_to_arrive(*store);
    EXPECT_EQ(http::find_header(server->request("HEAD", path_of("f")).headers, "x-amz-meta-mtime"),
              "1500000000.250000000");
}

TEST_F(AzureServer, CarriesAttributes) {
    expect_attributes_to_arrive(*store);
    const http::Headers headers = server->request("HEAD", path_of("f")).headers;
    EXPECT_EQ(http::find_header(headers, "x-ms-meta-mtime"), "2017-07-14T02:40:00.250000000Z");
    EXPECT_EQ(http::find_header(headers, "x-ms-meta-hf_a_2db"), "x");
}

TEST_F(S3Server, Presigns) {
    expect_a_presigned_read(*store);
}

TEST_F(AzureServer, Presigns) {
    expect_a_presigned_read(*store);
}

TEST_F(S3Server, SetsTheStorageClass) {
    ASSERT_TRUE(succeeds(
        store->put({.key = "f", .size = 1, .storage_class = "REDUCED_REDUNDANCY"}, payload_of("x"), {})));
    EXPECT_EQ(http::find_header(server->request("HEAD", path_of("f")).headers, "x-amz-storage-class"),
              "REDUCED_REDUNDANCY");
}

TEST_F(AzureServer, AnArchivedBlobCannotBeRead) {
    ASSERT_TRUE(
        succeeds(store->put({.key = "f", .size = 1, .storage_class = "Archive"}, payload_of("x"), {})));
    const Object object = store->list({}, {}).value().objects.at(0);
    EXPECT_TRUE(object.archived);
    std::string buffer(1, '\0');
    EXPECT_TRUE(fails_as(store->read(object, 0, buffer, {}), Fault::archived));
}

TEST_F(S3Server, CorrectsAClockThatIsOff) {
    const ManualClock slow(Clock::system().wall() - 2h);
    const auto late = open_location("s3://bucket/" + prefix,
                                    {.access = {.environment = server->environment(), .clock = &slow}})
                          .value()
                          .store;
    EXPECT_FALSE(late->stat("f", {}).value());
    const TwoChunks orphan(*late, "big", 'a');
    ASSERT_TRUE(succeeds(late->abort_orphans(orphan.write, std::vector{slow.wall() - 30min}, {}, {})));
    EXPECT_TRUE(succeeds(late->missing(orphan.write, orphan.upload, {}, {})));
    ASSERT_TRUE(succeeds(late->abort_orphans(orphan.write, std::vector{slow.wall() - 20s}, {}, {})));
    EXPECT_TRUE(fails_as(orphan.send(1), Fault::upload_gone));
}

TEST_F(S3Server, SparesAnotherToolsEmptyUpload) {
    const std::vector begun{Clock::system().wall()};
    ASSERT_TRUE(server->request("POST", path_of("big?uploads=")).ok());
    const TwoChunks ours(*store, "big", 'a');
    ASSERT_TRUE(succeeds(store->abort_orphans(ours.write, begun, ours.upload, {})));
    ASSERT_TRUE(succeeds(store->abort("big", ours.upload, {})));
    EXPECT_THAT(server->request("GET", "/bucket?uploads=").body, ::testing::HasSubstr(prefix + "big"));
}

TEST_F(S3Server, AbortsNoMoreUploadsThanItMayHaveBegun) {
    std::vector begun{Clock::system().wall()};
    const TwoChunks orphan(*store, "big", 'a');
    const TwoChunks lookalike(*store, "big", 'b');
    ASSERT_TRUE(succeeds(store->abort_orphans(orphan.write, begun, {}, {})));
    EXPECT_TRUE(succeeds(store->missing(lookalike.write, lookalike.upload, {}, {})));
    begun.push_back(begun.front());
    ASSERT_TRUE(succeeds(store->abort_orphans(orphan.write, begun, {}, {})));
    EXPECT_TRUE(fails_as(orphan.send(1), Fault::upload_gone));
    EXPECT_TRUE(fails_as(lookalike.send(1), Fault::upload_gone));
}

TEST_F(S3Server, AMissingBucketAndAWrongKeyAreNoFaultOfAnObject) {
    EXPECT_TRUE(fails_as(server->open("absent/p/").store->list({}, {}), Fault::permanent));
    EXPECT_TRUE(fails_as(put_text(*server->open("absent/").store, "f", "x"), Fault::permanent));
    Environment environment = server->environment();
    environment["AWS_SECRET_ACCESS_KEY"] = "mistyped";
    const auto refused = open_location("s3://bucket", {.access = {.environment = environment}}).value().store;
    EXPECT_TRUE(fails_as(refused->list({}, {}), Fault::outage));
}

TEST_F(AzureServer, AMissingContainerIsNoFaultOfAnObject) {
    EXPECT_TRUE(fails_as(server->open("absent/p/").store->list({}, {}), Fault::permanent));
    EXPECT_TRUE(fails_as(put_text(*server->open("absent/").store, "f", "x"), Fault::permanent));
}

TEST_F(AzureServer, AnUploadAdaptsToAnotherToolsStagedBlocks) {
    const std::string sixteen_bytes = "AAAAAAAAAAAAAAAAAAAAAA%3D%3D";
    ASSERT_TRUE(server->request("PUT", path_of("big?comp=block&blockid=" + sixteen_bytes), {}, "left").ok());
    TwoChunks object(*store, "big", 'a');
    object.stage();
    ASSERT_TRUE(succeeds(object.commit()));
    EXPECT_TRUE(object.arrived());
}

TEST_F(AzureServer, ALateBlockWithOtherBytesChangesNothing) {
    TwoChunks object(*store, "big", 'a');
    object.stage();
    ASSERT_TRUE(
        succeeds(store->put_chunk(object.write, object.upload, 1, payload_of(std::string(100, 'x')), {})));
    ASSERT_TRUE(succeeds(object.commit()));
    EXPECT_TRUE(object.arrived());
}

TEST_F(AzureServer, RefusesNamesThatWouldNotArriveExactly) {
    for (const char* key : {"a\\b", "a\nb", "\xff"}) {
        EXPECT_TRUE(fails_as(put_text(*store, key, "x"), Fault::unsafe_name)) << key;
    }
}

}  // namespace
}  // namespace holdfast::testing
