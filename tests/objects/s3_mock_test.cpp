#include "objects/mock.hpp"

namespace holdfast::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class S3Mock : public ::testing::Test {
protected:
    Result<Written> commit(const std::string& id = "crc64:u") {
        const std::vector<Chunk> chunks{{0, crc64("x"), "e"}};
        return store->commit({.key = "f", .size = 1, .stamp = "s"}, {id, 5 << 20}, chunks, {});
    }

    static http::Response listing(const std::string& inside) {
        return {.body = "<ListBucketResult>" + inside + "</ListBucketResult>"};
    }

    ScriptedServer mock;
    std::shared_ptr<ObjectStore> store =
        open_location("s3://bucket/", {.access = {.environment = MinioServer::environment_for(mock.url())}})
            .value()
            .store;
};

TEST_F(S3Mock, ACommitSucceedsOnlyWithAWholeResult) {
    const std::string result = "<CompleteMultipartUploadResult><ETag>&quot;v-1&quot;</ETag>";
    mock.will_answer({{.body = "  \n " + refusal(200, "InternalError").body},
                      refusal(200, "SlowDown"),
                      {.body = "   "},
                      {.body = result},
                      {.status = ScriptedServer::hang_up},
                      {.body = "\n  " + result + "</CompleteMultipartUploadResult>"}});
    EXPECT_TRUE(fails_as(commit(), Fault::transient));
    EXPECT_TRUE(fails_as(commit(), Fault::throttled));
    for (int doubtful = 0; doubtful < 3; ++doubtful) {
        EXPECT_TRUE(fails_as(commit(), Fault::unknown_outcome));
    }
    const Written written = commit().value();
    EXPECT_EQ(written.version, "v-1");
    EXPECT_EQ(written.proof, Proof::chunk_crc64);
    EXPECT_EQ(mock.header(0, "x-amz-checksum-crc64nvme"), crc64_to_s3(crc64("x")));
    EXPECT_EQ(mock.header(0, "x-amz-mp-object-size"), "1");
}

TEST_F(S3Mock, AReadNamesItsVersionAndChecksWhatAServerThatIgnoresThatSends) {
    mock.will_answer({tagged({}, "new")});
    std::string bytes(3, '-');
    EXPECT_TRUE(
        fails_as(store->read({.key = "f", .size = 3, .version = "v0"}, 0, bytes, {}), Fault::changed));
    EXPECT_EQ(mock.header(0, "If-Match"), R"("v0")");
    EXPECT_EQ(bytes, "---");
}

TEST_F(S3Mock, AConflictEndsTheUpload) {
    mock.will_answer({refusal(409, "ConditionalRequestConflict"),
                      {.status = 204},
                      {.body = "<ListPartsResult><Part/></ListPartsResult>"},
                      {.status = 204},
                      refusal(404, "NoSuchUpload"),
                      {.status = 404},
                      refusal(409, "ConditionalRequestConflict")});
    EXPECT_TRUE(fails_as(commit(), Fault::upload_gone));
    EXPECT_EQ(mock.request(1).method, "DELETE");
    EXPECT_EQ(mock.request(3).method, "DELETE");
    EXPECT_TRUE(fails_as(put_text(*store, "f", "x"), Fault::transient));
}

TEST_F(S3Mock, FollowsABucketToItsRegion) {
    mock.will_answer(
        {{.status = 301, .headers = {{"x-amz-bucket-region", "eu-west-2"}}},
         {.status = 404},
         {400, {}, "<Error><Code>AuthorizationHeaderMalformed</Code><Region>ap-east-1</Region></Error>"},
         listing("<IsTruncated>false</IsTruncated>"),
         {.status = 301, .headers = {{"x-amz-bucket-region", "not.a/region"}}}});
    EXPECT_FALSE(store->stat("f", {}).value());
    EXPECT_TRUE(succeeds(store->list({}, {})));
    EXPECT_THAT(mock.header(0, "Authorization"), HasSubstr("/us-east-1/"));
    EXPECT_THAT(mock.header(2, "Authorization"), HasSubstr("/eu-west-2/"));
    EXPECT_THAT(mock.header(3, "Authorization"), HasSubstr("/ap-east-1/"));
    EXPECT_TRUE(fails_as(store->stat("f", {}), Fault::permanent));
}

TEST_F(S3Mock, AServerThatIgnoresCrc64ChecksMd5) {
    mock.will_answer(
        {tagged(),
         {.body = "<InitiateMultipartUploadResult><UploadId>u:1</UploadId></InitiateMultipartUploadResult>"},
         tagged(),
         {.body = "<CompleteMultipartUploadResult><ETag>v</ETag></CompleteMultipartUploadResult>"}});
    EXPECT_EQ(put_text(*store, "f", "x").value().proof, Proof::chunk_md5);
    const Write write{.key = "f", .size = 1};
    const Upload upload = store->begin(write, 5 << 20, {}).value();
    EXPECT_TRUE(succeeds(store->put_chunk(write, upload, 0, payload_of("x"), {})));
    EXPECT_EQ(commit(upload.id).value().proof, Proof::chunk_md5);
    for (const std::size_t request : {0U, 2U}) {
        EXPECT_EQ(mock.header(request, "Content-MD5"), "ndTkYSaMgDT1yFZOFVxnpg==");
    }
    EXPECT_EQ(mock.request(2).query("uploadId"), "u:1");
    EXPECT_THAT(mock.request(3).body, Not(HasSubstr("CRC64")));
}

TEST_F(S3Mock, AServerThatRefusesCrc64IsAskedOnce) {
    mock.will_answer({refusal(400, "InvalidArgument"), tagged(), tagged()});
    EXPECT_EQ(put_text(*store, "f", "x").value().proof, Proof::chunk_md5);
    EXPECT_EQ(put_text(*store, "g", "x").value().proof, Proof::chunk_md5);
    EXPECT_EQ(mock.request(1).body, "x");
    EXPECT_EQ(mock.header(2, "x-amz-checksum-crc64nvme"), "-");
    EXPECT_NE(mock.header(2, "Content-MD5"), "-");
}

TEST_F(S3Mock, AServerThatConfirmsCrc64GetsNoMoreMd5) {
    const http::Response confirmed = tagged({{"x-amz-checksum-crc64nvme", crc64_to_s3(crc64("x"))}});
    mock.will_answer({confirmed, confirmed, tagged()});
    EXPECT_TRUE(succeeds(put_text(*store, "f", "x")));
    EXPECT_EQ(put_text(*store, "g", "x").value().proof, Proof::object_crc64);
    EXPECT_EQ(mock.header(1, "Content-MD5"), "-");
    EXPECT_FALSE(put_text(*store, "h", "x"));
}

TEST_F(S3Mock, ClassifiesRefusals) {
    const std::vector<std::pair<http::Response, Fault>> cases{
        {refusal(503, "SlowDown"), Fault::throttled},
        {{.status = 429}, Fault::throttled},
        {refusal(500, "InternalError"), Fault::transient},
        {{.status = 502}, Fault::outage},
        {refusal(400, "ExpiredToken"), Fault::outage},
        {refusal(403, "AccessDenied"), Fault::permanent},
        {refusal(403, "InvalidObjectState"), Fault::archived},
        {refusal(404, "NoSuchBucket"), Fault::permanent},
        {{.status = ScriptedServer::hang_up}, Fault::transient},
        {refusal(200, "InternalError"), Fault::transient},
        // A server that heeds no condition, no range, or sends too little.
        {{206, {{"ETag", "v2"}, {"Content-Range", "bytes 1-2/4"}}, "bc"}, Fault::changed},
        {tagged({}, "ab"), Fault::transient},
        {tagged({{"Content-Range", "bytes 0-1/4"}}, "ab", 206), Fault::transient},
        {tagged({{"Content-Range", "bytes 1-2/4"}}, "b", 206), Fault::transient},
        {tagged({{"Content-Range", "bytes 1-2/4"}}, "bcd", 206), Fault::transient},
    };
    std::string buffer(2, '\0');
    for (const auto& [reply, fault] : cases) {
        mock.will_answer({reply});
        EXPECT_TRUE(fails_as(store->read({.key = "f", .size = 4, .version = "v1"}, 1, buffer, {}), fault))
            << reply.status << reply.body;
    }
    mock.will_answer({refusal(503, "SlowDown", {{"Retry-After", "7"}}), refusal(507, "XMinioStorageFull")});
    EXPECT_EQ(put_text(*store, "f", "x").error().retry_after, 7s);
    EXPECT_TRUE(fails_as(put_text(*store, "f", "x"), Fault::disk_full));
}

TEST_F(S3Mock, AListingGoesOnPastAnEmptyPageAndNeverEndsByAccident) {
    mock.will_answer(
        {listing("<IsTruncated>true</IsTruncated><NextContinuationToken>t/1</NextContinuationToken>"),
         listing(
             "<EncodingType>url</EncodingType><IsTruncated>false</IsTruncated>"
             "<Contents><Key>a+b%2B%01</Key><Size>1</Size><StorageClass>GLACIER</StorageClass></Contents>"),
         listing("<IsTruncated>true</IsTruncated>"),
         listing(""),
         {.body = "<ListBucketResult><IsTruncated>false</IsTruncated>"},
         {.body = "<html>Log in</html>"}});
    const Page page = store->list({.position = *store->list({}, {}).value().next}, {}).value();
    EXPECT_EQ(page.objects.at(0).key, "a b+\x01");
    EXPECT_TRUE(page.objects.at(0).archived);
    EXPECT_EQ(mock.request(1).query("continuation-token"), "t/1");
    for (int faulty = 0; faulty < 4; ++faulty) {
        EXPECT_TRUE(fails_as(store->list({}, {}), Fault::transient));
    }
}

TEST_F(S3Mock, OnlyS3ItselfIsAskedToJumpAhead) {
    http::Response first = listing(
        "<IsTruncated>true</IsTruncated><NextContinuationToken>t</NextContinuationToken><Contents><Key>b</"
        "Key><Size>1</Size></Contents>");
    const http::Response last = listing("<IsTruncated>false</IsTruncated>");
    mock.will_answer({first, last});
    first.headers = {{"Server", "AmazonS3"}};
    mock.will_answer({first, last, first, last});
    for (const char* after : {"m", "m", "a"}) {
        EXPECT_EQ(keys_of(*store, {.after = after}).size(), *after == 'a' ? 1U : 0U);
    }
    EXPECT_EQ(mock.request(1).query("start-after"), std::nullopt);
    EXPECT_EQ(mock.request(3).query("start-after"), "m");
    EXPECT_EQ(mock.request(5).query("continuation-token"), "t");
}

TEST_F(S3Mock, ReadsEveryPageOfParts) {
    const auto page = [](int number, const char* more) {
        return http::Response{.body = "<ListPartsResult><IsTruncated>" + std::string(more) +
                                      "</IsTruncated><Part><PartNumber>" + std::to_string(number) +
                                      "</PartNumber><ETag>e</ETag><Size>1</Size></Part></ListPartsResult>"};
    };
    mock.will_answer({page(1, "true"), page(3, "false")});
    const std::vector<Chunk> recorded{{0, 0, "e"}, {1, 0, "e"}, {2, 0, "e"}};
    EXPECT_THAT(store->missing({.key = "f", .size = 3}, {"crc64:u", 1}, recorded, {}).value(),
                ElementsAre(1));
    EXPECT_EQ(mock.request(1).query("part-number-marker"), "1");
}

TEST(S3Outage, AServerThatIsDownIsAnOutage) {
    const std::string url = ScriptedServer().url();
    const auto location =
        open_location("s3://bucket/p/f", {.access = {.environment = MinioServer::environment_for(url)}});
    EXPECT_EQ(location.value().key, "f");
    EXPECT_EQ(location->store->identity(), url + "/bucket/p/");
    EXPECT_TRUE(fails_as(put_text(*location->store, "f", "x"), Fault::outage));
}

}  // namespace
}  // namespace holdfast::testing
