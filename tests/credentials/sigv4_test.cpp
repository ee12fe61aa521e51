#include "objects/credentials/sigv4.hpp"

#include "core/text.hpp"
#include "credentials/fixture.hpp"
#include "objects/credentials/token_service.hpp"

namespace holdfast::testing {
namespace {

using std::chrono::sys_days;

/// The keys and time of the worked examples in S3's manual.
class S3Example : public Credentials {
protected:
    S3Example() { clock.step(sys_days{2013y / 5 / 24} - clock.wall()); }

    const std::string bucket = "https://examplebucket.s3.amazonaws.com";
    AwsAuthorizer aws = fresh();

    AwsAuthorizer fresh() const {
        return AwsAuthorizer::create(
                   with({{"AWS_ACCESS_KEY_ID", "AKIAIOSFODNN7EXAMPLE"},
                         {"AWS_SECRET_ACCESS_KEY", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"}}))
            .value();
    }

    std::string signature(http::Request request, const SigningScope& scope = {}) const {
        check(aws.authorize(request, scope));
        return header_of(request.headers, "Authorization");
    }
};

TEST_F(S3Example, SignsAsTheManualDoes) {
    const http::Header no_body{"x-amz-content-sha256", hex(sha256(""))};
    EXPECT_EQ(signature({.url = bucket + "/test.txt", .headers = {{"Range", "bytes=0-9"}, no_body}}),
              "AWS4-HMAC-SHA256 Credential=AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/s3/aws4_request, "
              "SignedHeaders=host;range;x-amz-content-sha256;x-amz-date, "
              "Signature=f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41");
    EXPECT_THAT(signature({.url = bucket + "?lifecycle", .headers = {no_body}}),
                HasSubstr("fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543"));
    EXPECT_THAT(signature({.url = bucket + ":443/?prefix=J&max-keys=2", .headers = {no_body}}),
                HasSubstr("34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"));
    EXPECT_THAT(
        aws.presign(bucket + "/test.txt", 24h).value(),
        HasSubstr("X-Amz-Signature=aeeed9bbccd4d02ee5c0109b86d86835f995330da4c265957d157751f604d404"));
    EXPECT_TRUE(is_invalid(aws.presign(bucket, 200h), "7 days"));
}

TEST_F(S3Example, EachTryIsSignedAfreshInItsScope) {
    const http::Request plain{.url = bucket + "/a"};
    http::Request request = plain;
    check(aws.authorize(request));
    check(aws.authorize(request, {.region = "eu-west-1", .clock_offset = 25h}));
    EXPECT_EQ(request.headers.size(), 3);
    EXPECT_EQ(header_of(request.headers, "x-amz-date"), "20130525T010000Z");
    EXPECT_EQ(header_of(request.headers, "x-amz-content-sha256"), "UNSIGNED-PAYLOAD");
    EXPECT_THAT(header_of(request.headers, "Authorization"), HasSubstr("/20130525/eu-west-1/s3/"));

    // The key that was derived for the last scope must not be used for the next.
    aws = fresh();
    EXPECT_EQ(signature(plain, {"eu-west-1", 25h}), header_of(request.headers, "Authorization"));
}

TEST(SigV4, APathIsEncodedOnceAndNeverNormalized) {
    EXPECT_EQ(canonical_path("/b/a+b/a%20b/100%25//../%e1%88%b4~"), "/b/a%2Bb/a%20b/100%25//../%E1%88%B4~");
}

/// A `request.txt` of the suite.
http::Request suite_request(std::string_view text) {
    const std::string_view head = text.substr(0, text.find("\n\n"));
    const std::vector<std::string_view> lines = split(trim(head), '\n');
    const auto space = lines[0].find(' ');
    http::Request request{.method = std::string(lines[0].substr(0, space)),
                          .body = text.substr(std::min(head.size() + 2, text.size()))};
    for (const std::string_view line : std::span(lines).subspan(1)) {
        if (line.starts_with(' ')) {
            request.headers.back().value += line;
        } else {
            request.headers.push_back(
                {std::string(line.substr(0, line.find(':'))), std::string(line.substr(line.find(':') + 1))});
        }
    }
    request.url = fmt::format("https://{}{}", header_of(request.headers, "Host"),
                              lines[0].substr(space + 1, lines[0].rfind(' ') - space - 1));
    return request;
}

void check_suite_case(const std::filesystem::path& folder) {
    const std::string context = read_file(folder / "context.json");
    const auto start = context.find('{', 1);
    const Settings keys = fields_of(context.substr(start, context.find('}') + 1 - start));
    const Settings settings = fields_of(context);
    ASSERT_EQ(settings["timestamp"], "2015-08-30T12:36:00Z");
    const auto is_on = [&](std::string_view flag) {
        return context.find(fmt::format(R"("{}": true)", flag)) != std::string::npos;
    };
    const Credential credential{keys["access_key_id"], keys["secret_access_key"],
                                is_on("omit_session_token") ? "" : keys["token"]};
    const std::string text = read_file(folder / "request.txt");
    http::Request request = suite_request(text);
    const std::string payload = hex(sha256(request.body));
    const std::string region = settings["region"];
    const Signing signing{credential, region, sys_days{2015y / 8 / 30} + 12h + 36min, payload};
    SigV4 signer(settings["service"]);

    const std::chrono::seconds lifetime{std::stoi(settings["expiration_in_seconds"])};
    EXPECT_EQ(form_of(Target(signer.presign(request, signing, lifetime)).query)["X-Amz-Signature"],
              trim(read_file(folder / "query-signature.txt")));
    if (is_on("sign_body")) {
        request.headers.push_back({"x-amz-content-sha256", payload});
    }
    signer.sign(request, signing);
    EXPECT_EQ(
        header_of(request.headers, "Authorization"),
        header_of(suite_request(read_file(folder / "header-signed-request.txt")).headers, "Authorization"));
}

TEST(SigV4, AgreesWithTheSuiteOfAwsCAuth) {
    const auto suite = environment_variable("HOLDFAST_SIGV4_SUITE");
    if (!suite) {
        GTEST_SKIP() << "set HOLDFAST_SIGV4_SUITE to tests/aws-signing-test-suite/v4 of awslabs/aws-c-auth";
    }
    int cases = 0;
    for (const auto& entry : std::filesystem::directory_iterator(*suite)) {
        // Other services normalize paths. Each such case has a twin for S3.
        if (!entry.path().string().ends_with("-normalized")) {
            SCOPED_TRACE(entry.path());
            check_suite_case(entry.path());
            ++cases;
        }
    }
    EXPECT_GE(cases, 31);
    fmt::print("{} cases, each signed in its headers and in its query\n", cases);
}

}  // namespace
}  // namespace holdfast::testing
