#include "credentials/fixture.hpp"
#include "objects/credentials/aws_profiles.hpp"
#include "objects/credentials/helper_program.hpp"

namespace holdfast::testing {
namespace {

class AwsFiles : public Credentials {
protected:
    AwsFiles() {
        home.write(
            ".aws/credentials",
            "[default]\naws_access_key_id = DEFAULT\naws_secret_access_key = hush\n"
            "[work]\naws_access_key_id = WORK\naws_secret_access_key = hush\naws_session_token = one\n");
    }

    Result<AwsAuthorizer> profile(const std::string& lines) const {
        home.write(".aws/config", "[profile it]\n" + lines);
        return AwsAuthorizer::create(with({}, {.profile = "it"}));
    }

    const Variables keys{{"AWS_ACCESS_KEY_ID", "VARIABLE\r"}, {"AWS_SECRET_ACCESS_KEY", "hush"}};
};

TEST_F(AwsFiles, ASidesProfileGoesBeforeTheVariablesWhichGoBeforeOtherProfiles) {
    EXPECT_EQ(key_id_with({}), "DEFAULT");
    EXPECT_EQ(key_id_with({{"AWS_PROFILE", "work"}}), "WORK");
    Variables both = keys;
    both["AWS_PROFILE"] = "work";
    EXPECT_EQ(key_id_with(both), "VARIABLE");
    EXPECT_EQ(key_id_with(keys, {.profile = "work"}), "WORK");
    EXPECT_EQ(key_id_with({{"AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials"}}), "DEFAULT");
    EXPECT_TRUE(signed_by(AwsAuthorizer::create(with(keys, {.anonymous = true})).value()).headers.empty());
}

TEST_F(AwsFiles, EachSideHasItsOwnEndpointAndRegion) {
    home.write(".aws/config",
               "[default]\nregion = eu-west-1\n"
               "[profile work]\nregion = auto\nservices = local\ns3 =\n  addressing_style = path\nca_bundle "
               "= ca.pem\n"
               "[services local]\ns3 =\n  endpoint_url = http://127.0.0.1:9000/\n");
    const auto place = [&](Variables variables, AccessOptions options = {}) {
        const auto aws = AwsAuthorizer::create(with(std::move(variables), std::move(options))).value();
        return fmt::format("{}|{}|{}|{}", aws.endpoint(), aws.region(), aws.addressing_style(),
                           aws.ca_file());
    };
    Variables shared{{"AWS_ENDPOINT_URL", "http://localhost:1"}, {"AWS_DEFAULT_REGION", "r1"}};
    EXPECT_EQ(place({}), "|eu-west-1||");
    EXPECT_EQ(place(shared), "http://localhost:1|r1||");
    EXPECT_EQ(place(shared, {.profile = "work"}), "http://127.0.0.1:9000|auto|path|ca.pem");
    EXPECT_EQ(place(shared, {.endpoint = "http://localhost:3", .region = "r3"}), "http://localhost:3|r3||");
    shared.insert({{"AWS_ENDPOINT_URL_S3", "http://localhost:2"}, {"AWS_REGION", "r2"}});
    EXPECT_EQ(place(shared), "http://localhost:2|r2||");
    shared["AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"] = "TRUE";
    EXPECT_EQ(place(shared), "|r2||");
}

TEST(AwsFile, ReadsTheSameHoweverItWasSaved) {
    const Variables expected{{"region", "r"}, {"aws_secret_access_key", "a/b+c=#d"}};
    for (const char* text : {
             "[profile my work]\nregion=r\naws_secret_access_key=a/b+c=#d",
             "\xef\xbb\xbf[profile my work]\r\n\r\nregion = r \r\naws_secret_access_key = a/b+c=#d\r\n",
             "[profile my work]\rregion = r\raws_secret_access_key = a/b+c=#d\r",
             "# mine\n[ profile  \"my work\" ] ; note\n  REGION: r # near\n  ; x\n  "
             "aws_secret_access_key=\"a/b+c=#d\"\n",
             "[profile my work]\nregion = old\n[other]\nlong = a\n  b\n[profile my work]\nregion = r\n"
             "\taws_secret_access_key\t=\ta/b+c=#d\n",
         }) {
        EXPECT_EQ(parse_aws_file(text).value().at("profile my work").values, expected) << text;
    }
}

TEST_F(AwsFiles, FaultsAreNamedWithoutQuotingSecrets) {
    const auto broken = profile("region = r\nhush\n");
    EXPECT_TRUE(is_invalid(broken, ".aws/config: line 3 is neither"));
    EXPECT_THAT(broken.error().message, Not(HasSubstr("hush")));
    EXPECT_TRUE(is_invalid(profile(std::string("r\0", 2)), "UTF-16"));
    EXPECT_TRUE(is_invalid(profile("aws_access_key_id = A\n"), "'it': aws_secret_access_key is not set"));
    EXPECT_TRUE(is_invalid(profile("region = a/b\n"), "the AWS region may hold only"));
    EXPECT_TRUE(is_invalid(profile("endpoint_url = localhost:9000\n"), "the S3 endpoint: "));
    EXPECT_TRUE(is_invalid(profile("endpoint_url = http://me:hush@localhost\n"), "neither a password"));
    EXPECT_TRUE(is_invalid(profile("sso_session = corp\n"),
                           "credential_process = aws configure export-credentials --profile it"));
    EXPECT_TRUE(is_invalid(profile("role_arn = r\nsource_profile = it\n"), "in a circle"));
    EXPECT_TRUE(is_invalid(profile("role_arn = r\n"), "needs a source_profile"));
    EXPECT_TRUE(is_invalid(profile("role_arn = r\nsource_profile = work\nmfa_serial = m\n"), "MFA"));
    EXPECT_TRUE(is_invalid(profile("[typo]\n"), "found no AWS credentials"));
    EXPECT_TRUE(is_invalid(AwsAuthorizer::create(with({}, {.profile = "typo"})), "needs [profile NAME]"));
    EXPECT_TRUE(is_invalid(AwsAuthorizer::create(with({{"AWS_PROFILE", "wrok"}})), "no AWS profile 'wrok'"));
    EXPECT_TRUE(is_invalid(AwsAuthorizer::create(with({{"AWS_ACCESS_KEY_ID", "A"}})),
                           "AWS_SECRET_ACCESS_KEY is not set"));
}

TEST_F(AwsFiles, KeysThatExpireAreReadFromTheFileAgain) {
    const auto aws = AwsAuthorizer::create(with({}, {.profile = "work"})).value();
    const http::Request sent = signed_by(aws);
    EXPECT_EQ(header_of(sent.headers, "x-amz-security-token"), "one");
    home.write(".aws/credentials", "[work]\naws_access_key_id = NEWER\naws_secret_access_key = hush\n");
    EXPECT_EQ(key_id(aws), "WORK");
    EXPECT_TRUE(aws.expired(sent));
    EXPECT_EQ(key_id(aws), "NEWER");

    const auto fixed = AwsAuthorizer::create(with(keys)).value();
    EXPECT_FALSE(fixed.expired(signed_by(fixed)));
}

TEST_F(AwsFiles, ACredentialProcessRunsAgainBeforeItsKeysExpire) {
    const auto offer = [&](std::string_view id) {
        home.write(
            "my keys",
            fmt::format(R"({{"Version":1,"AccessKeyId":"{}","SecretAccessKey":"s","Expiration":"{}"}})", id,
                        format_utc("%Y-%m-%dT%H:%M:%S.250+01:00", clock.wall() + 2h)));
    };
    offer("FIRST");
    const auto aws = profile("credential_process = cat \"$HOME/my keys\"\n").value();
    clock.advance(50min);
    offer("SECOND");
    EXPECT_EQ(key_id(aws), "FIRST");
    clock.advance(6min);
    EXPECT_EQ(key_id(aws), "SECOND");
}

TEST_F(AwsFiles, AFaultyCredentialProcessIsNamedButNotQuoted) {
    for (const auto& [command, cause] :
         Variables{{"echo hush; exit 3", "it exited with status 3"},
                   {"echo hush", R"("Version": 1)"},
                   {R"(echo '{"Version":1,"SecretAccessKey":"hush"}')", "AccessKeyId"},
                   {R"(echo '{"Version":1,"AccessKeyId":"A","SecretAccessKey":"s","Expiration":"hush"}')",
                    "Expiration"},
                   {"exec yes hush", "more than 1MiB"}}) {
        const auto aws = profile("credential_process = " + command);
        ASSERT_TRUE(fails_with(aws, ErrorCode::other, cause));
        EXPECT_THAT(aws.error().message, HasSubstr("the credential_process of the profile 'it'"));
        EXPECT_THAT(aws.error().message, Not(HasSubstr("hush")));
    }
    EXPECT_TRUE(fails_with(run_helper("exec /bin/sleep 60", {}, 20ms), ErrorCode::other, "in time"));
}

}  // namespace
}  // namespace holdfast::testing
