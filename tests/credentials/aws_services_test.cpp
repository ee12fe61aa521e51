#include "objects/credentials/aws_services.hpp"

#include "credentials/fixture.hpp"
#include "objects/credentials/sigv4.hpp"

namespace holdfast::testing {
namespace {

class AwsServices : public Credentials {
protected:
    [[nodiscard]] std::string in_an_hour() const {
        return format_utc("%Y-%m-%dT%H:%M:%SZ", clock.wall() + 1h);
    }

    [[nodiscard]] http::Response json_keys(std::size_t number) const {
        return {
            .body = fmt::format(
                R"({{"AccessKeyId":"KEY{0}","SecretAccessKey":"s{0}","Token":"t{0}","Expiration":"{1}"}})",
                number, in_an_hour())};
    }

    /// `session` is what a request for a session's token gets.
    MockService::Answer instance(http::Response session) const {
        return [this, session = std::move(session)](const http::Incoming& request, std::size_t number) {
            if (request.method == "PUT") {
                return session;
            }
            if (session.ok() && header_of(request.headers, "X-aws-ec2-metadata-token") != session.body) {
                return http::Response{.status = 401};
            }
            return request.target == "/latest/meta-data/iam/security-credentials/copier"
                       ? json_keys(number)
                       : http::Response{.body = "copier\n"};
        };
    }

    static Variables on(const MockService& service) {
        return {{"AWS_EC2_METADATA_DISABLED", "false"}, {"AWS_EC2_METADATA_SERVICE_ENDPOINT", service.url()}};
    }

    MockService sts{[this](const auto&, std::size_t number) {
        return http::Response{
            .body = fmt::format("<Response xmlns='x'><Result><Credentials><AccessKeyId>ROLE{0}</AccessKeyId>"
                                "<SecretAccessKey>s{0}</SecretAccessKey><SessionToken>t{0}</SessionToken>"
                                "<Expiration>{1}</Expiration></Credentials></Result></Response>",
                                number, in_an_hour())};
    }};
};

TEST_F(AwsServices, AWebIdentitysFileIsReadForEachRenewal) {
    home.write("token", "jwt+1\n");
    const auto aws = AwsAuthorizer::create(with({{"AWS_ENDPOINT_URL_STS", sts.url()},
                                                 {"AWS_ROLE_ARN", "arn:aws:iam::1:role/a"},
                                                 {"AWS_WEB_IDENTITY_TOKEN_FILE", home / "token"}}))
                         .value();
    EXPECT_EQ(key_id(aws), "ROLE1");
    home.write("token", "jwt+2");
    clock.advance(56min);
    EXPECT_EQ(header_of(signed_by(aws).headers, "x-amz-security-token"), "t2");
    EXPECT_EQ(form_of(aws.presign("http://localhost/b/k?versionId=1", 1h).value())["X-Amz-Security-Token"],
              "t2");
    EXPECT_EQ(sts.requests().at(1).body,
              "Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn=arn%3Aaws%3Aiam%3A%3A1%3Arole%2Fa&"
              "RoleSessionName=holdfast&WebIdentityToken=jwt%2B2");
}

TEST_F(AwsServices, RolesAreAssumedInAChain) {
    home.write(".aws/config",
               "[default]\nregion = eu-west-1\nrole_arn = outer\nsource_profile = inner\nexternal_id = x\n"
               "duration_seconds = 900\n[profile inner]\nrole_arn = inner\nsource_profile = base\n"
               "[profile base]\naws_access_key_id = BASE\naws_secret_access_key = s\n"
               "[profile self]\nrole_arn = own\nsource_profile = self\naws_access_key_id = SELF\n"
               "aws_secret_access_key = s\n[profile env]\nrole_arn = r\ncredential_source = Environment\n");
    Variables variables{{"AWS_ENDPOINT_URL_STS", sts.url()}};
    EXPECT_EQ(key_id_with(variables), "ROLE2");
    EXPECT_EQ(key_id_with(variables, {.profile = "self"}), "ROLE3");
    variables.insert({{"AWS_ACCESS_KEY_ID", "VARIABLE"}, {"AWS_SECRET_ACCESS_KEY", "s"}});
    EXPECT_EQ(key_id_with(variables, {.profile = "env"}), "ROLE4");

    const auto asked = sts.requests();
    EXPECT_THAT(header_of(asked.at(0).headers, "Authorization"), HasSubstr("=BASE/"));
    EXPECT_THAT(header_of(asked.at(2).headers, "Authorization"), HasSubstr("=SELF/"));
    EXPECT_THAT(header_of(asked.at(3).headers, "Authorization"), HasSubstr("=VARIABLE/"));
    EXPECT_EQ(
        asked.at(1).body,
        "Action=AssumeRole&Version=2011-06-15&RoleArn=outer&RoleSessionName=holdfast&DurationSeconds=900&"
        "ExternalId=x");
    http::Request expected{.method = "POST",
                           .url = sts.url(),
                           .headers = {{"Content-Type", "application/x-www-form-urlencoded"}}};
    SigV4("sts").sign(expected,
                      {{"ROLE1", "s1", "t1"}, "eu-west-1", clock.wall(), hex(sha256(asked.at(1).body))});
    EXPECT_EQ(header_of(asked.at(1).headers, "Authorization"), header_of(expected.headers, "Authorization"));
}

TEST_F(AwsServices, ARefusalGivesItsReasonUnlessThatHoldsTheToken) {
    home.write("token", "header.payload.signature");
    MockService refusing([](const auto&, std::size_t number) {
        return http::Response{
            .status = 403,
            .body = fmt::format("<E><Error><Code>Denied</Code><Message>{}header.payload.signature"
                                "</Message></Error></E>",
                                number == 1 ? "not you\n" : "bad ")};
    });
    const AccessOptions options = with({{"AWS_ENDPOINT_URL_STS", refusing.url()},
                                        {"AWS_ROLE_ARN", "r"},
                                        {"AWS_WEB_IDENTITY_TOKEN_FILE", home / "token"}});
    const std::string start =
        "cannot get credentials from the role r, by way of a web identity: HTTP 403: Denied";
    EXPECT_EQ(AwsAuthorizer::create(options).error().message, start + ": not you");
    EXPECT_EQ(AwsAuthorizer::create(options).error().message, start);
}

TEST_F(AwsServices, AContainersAgentIsAskedWithItsTokenAndAgainAfterAFault) {
    home.write("token", "pod\n");
    MockService agent([this](const auto&, std::size_t number) {
        return number == 1 ? http::Response{.status = 503} : json_keys(number);
    });
    const auto aws = AwsAuthorizer::create(with({{"AWS_CONTAINER_CREDENTIALS_FULL_URI", agent.url() + "/v1"},
                                                 {"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", home / "token"}}))
                         .value();
    const http::Request sent = signed_by(aws);
    EXPECT_EQ(key_id(aws), "KEY2");
    EXPECT_TRUE(aws.expired(sent));
    EXPECT_EQ(key_id(aws), "KEY3");
    // A late refusal of the old one leaves the new one alone.
    EXPECT_TRUE(aws.expired(sent));
    EXPECT_EQ(key_id(aws), "KEY3");
    EXPECT_EQ(header_of(agent.requests().back().headers, "Authorization"), "pod");
}

// `container_url` only reads text: nothing is sent.
TEST(ContainerUrl, MayBePlainHttpOnlyNearby) {
    const auto full = [](const char* url) {
        return container_url({{{"AWS_CONTAINER_CREDENTIALS_FULL_URI", url}}});
    };
    EXPECT_TRUE(succeeds(full("http://127.0.0.2/x")));
    EXPECT_TRUE(succeeds(full("https://agent.invalid/x")));
    EXPECT_TRUE(is_invalid(full("http://agent.invalid/x"), "must be https"));
    EXPECT_TRUE(is_invalid(full("http://127.0.0.1.invalid/x"), "must be https"));
}

TEST_F(AwsServices, AnInstancesRoleIsFoundInASessionOrElseWithoutOne) {
    MockService current(instance({.body = "session"}));
    EXPECT_EQ(key_id_with(on(current)), "KEY3");

    MockService old(instance({.status = 404}));
    Variables variables = on(old);
    EXPECT_EQ(key_id_with(variables), "KEY3");
    variables["AWS_EC2_METADATA_V1_DISABLED"] = "true";
    EXPECT_TRUE(is_invalid(AwsAuthorizer::create(with(variables)), "found no AWS credentials"));
    EXPECT_EQ(old.requests().size(), 4);
}

TEST_F(AwsServices, TheInstanceIsNotAskedWhenThatIsDisabled) {
    home.write(".aws/config", "[profile role]\nrole_arn = r\ncredential_source = Ec2InstanceMetadata\n");
    const Variables variables{{"AWS_EC2_METADATA_SERVICE_ENDPOINT", stray.url()}};
    EXPECT_TRUE(is_invalid(AwsAuthorizer::create(with(variables)), "found no AWS credentials"));
    EXPECT_TRUE(is_invalid(AwsAuthorizer::create(with(variables, {.profile = "role"})), "credential_source"));
}

}  // namespace
}  // namespace holdfast::testing
