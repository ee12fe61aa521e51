#include "core/text.hpp"
#include "objects/cloud/text.hpp"
#include "objects/mock.hpp"

namespace holdfast::testing {
namespace {

class AzureMock : public ::testing::Test {
protected:
    Result<Chunk> fetch(std::uint32_t index) {
        return store->fetch_chunk(write, upload, index, {.key = "f", .size = 7, .version = "v7"}, source_url,
                                  {});
    }

    ScriptedServer mock;
    std::shared_ptr<ObjectStore> store =
        open_location("az://box/", {.access = {.environment = AzuriteServer::environment_for(mock.url())}})
            .value()
            .store;
    Write write{.key = "f", .size = 7, .stamp = "s"};
    Upload upload{"36", 4};
    std::string source_url = mock.url() + "/source?signature=secret";
};

TEST_F(AzureMock, FetchedAndStreamedBlocksMakeOneBlob) {
    mock.will_answer({{201, {{"x-ms-content-crc64", crc64_to_azure(crc64("abcd"))}}},
                      {201, {{"x-ms-content-crc64", crc64_to_azure(crc64("efg"))}}},
                      tagged()});
    const std::vector<Chunk> chunks{store->put_chunk(write, upload, 0, payload_of("abcd"), {}).value(),
                                    fetch(1).value()};
    EXPECT_EQ(mock.header(1, "x-ms-copy-source"), source_url);
    EXPECT_EQ(mock.header(1, "x-ms-source-range"), "bytes=4-6");
    EXPECT_EQ(mock.header(1, "x-ms-source-if-match"), R"("v7")");
    EXPECT_EQ(mock.header(1, "Content-Length"), "0");

    const Written written = store->commit(write, upload, chunks, {}).value();
    EXPECT_EQ(written.crc64, crc64("abcdefg"));
    EXPECT_EQ(written.proof, Proof::fetched);
    const std::string first = mock.request(0).query("blockid").value();
    const std::string second = mock.request(1).query("blockid").value();
    EXPECT_EQ(from_base64(first).size(), 36U);
    EXPECT_THAT(mock.request(2).body, ::testing::HasSubstr(first + "</Latest><Latest>" + second));
}

TEST_F(AzureMock, AFailedFetchSaysWhyWithoutTheUrl) {
    mock.will_answer(
        {refusal(412, "CannotVerifyCopySource"),
         {201},
         {403,
          {},
          "<Error><Code>CannotVerifyCopySource</Code><Message>" + source_url + "</Message></Error>"}});
    EXPECT_TRUE(fails_as(fetch(0), Fault::changed));
    EXPECT_TRUE(fails_as(fetch(0), Fault::permanent));
    const auto refused = fetch(0);
    ASSERT_TRUE(fails_as(refused, Fault::permanent));
    EXPECT_EQ(refused.error().message.find("secret"), std::string::npos);
}

TEST_F(AzureMock, AServerWithoutCrc64ChecksMd5) {
    mock.will_answer({refusal(500, "FeatureNotSupported"), tagged(), {201}});
    EXPECT_EQ(put_text(*store, "f", "x").value().proof, Proof::chunk_md5);
    EXPECT_TRUE(succeeds(store->put_chunk(write, upload, 0, payload_of("abcd"), {})));
    EXPECT_EQ(mock.header(1, "Content-MD5"), "ndTkYSaMgDT1yFZOFVxnpg==");
    EXPECT_EQ(mock.header(2, "x-ms-content-crc64"), "-");
}

TEST_F(AzureMock, ClassifiesRefusals) {
    const std::vector<std::pair<http::Response, Fault>> cases{
        {refusal(503, "ServerBusy"), Fault::throttled},
        {refusal(500, "OperationTimedOut"), Fault::throttled},
        {refusal(403, "AuthenticationFailed"), Fault::outage},
        {refusal(412, "LeaseIdMissing"), Fault::permanent},
        {refusal(200, "InternalError"), Fault::transient},
        {tagged({{"x-ms-content-crc64", crc64_to_azure(1)}}), Fault::transient},
        {{.status = ScriptedServer::hang_up}, Fault::unknown_outcome},
    };
    for (const auto& [reply, fault] : cases) {
        mock.will_answer({reply});
        EXPECT_TRUE(fails_as(put_text(*store, "f", "x"), fault)) << reply.status << reply.body;
    }
}

TEST_F(AzureMock, ARecordedCrcDoesNotOutliveAChangeThatKeepsTheMetadata) {
    mock.will_answer({tagged()});
    ASSERT_TRUE(succeeds(put_text(*store, "f", "x")));
    const auto crc_of_blob = [&](int size, Duration later) {
        mock.will_answer(
            {{.body = "<EnumerationResults><Blobs><Blob><Name>f</Name><Properties><Content-Length>" +
                      std::to_string(size) + "</Content-Length><Last-Modified>" +
                      rfc3339_text(Clock::system().wall() + later) +
                      "</Last-Modified></Properties><Metadata><holdfastcrc64>" +
                      mock.header(0, "x-ms-meta-holdfastcrc64") +
                      "</holdfastcrc64></Metadata></Blob></Blobs></EnumerationResults>"}});
        return store->list({}, {}).value().objects.at(0).crc64;
    };
    EXPECT_EQ(crc_of_blob(1, 1min), crc64("x"));
    EXPECT_EQ(crc_of_blob(2, 1min), std::nullopt);
    EXPECT_EQ(crc_of_blob(1, 1h), std::nullopt);
}

TEST_F(AzureMock, RefusesANameWhoseDotAzureWouldDropAndMarksAFolder) {
    EXPECT_TRUE(fails_as(put_text(*store, "f.", "x"), Fault::unsafe_name));
    EXPECT_TRUE(fails_as(put_text(*store, "d./f", "x"), Fault::unsafe_name));
    mock.will_answer({tagged(), tagged()});
    EXPECT_TRUE(succeeds(put_text(*store, ".d/", "")));
    EXPECT_TRUE(succeeds(put_text(*store, ".d/f", "")));
    EXPECT_EQ(mock.header(0, "x-ms-meta-hdi_isfolder"), "true");
    EXPECT_EQ(mock.header(1, "x-ms-meta-hdi_isfolder"), "-");
}

TEST_F(AzureMock, ListsEncodedNamesAndTheFoldersOfAHierarchicalAccount) {
    const std::string empty = "<Properties><Content-Length>0</Content-Length></Properties>";
    mock.will_answer(
        {{.body = "\xef\xbb\xbf<EnumerationResults><Blobs><Blob><Name Encoded=\"true\">x%EF%BF%BF</Name>" +
                  empty + "</Blob><Blob><Name>d</Name>" + empty +
                  "<Metadata><hdi_isfolder>true</hdi_isfolder></Metadata></Blob></Blobs>"
                  "<NextMarker/></EnumerationResults>"}});
    const Page page = store->list({}, {}).value();
    EXPECT_EQ(page.objects.at(0).kind, ObjectKind::folder);
    EXPECT_EQ(page.objects.at(1).key, "x\xef\xbf\xbf");
    EXPECT_FALSE(page.next);
}

}  // namespace
}  // namespace holdfast::testing
