#include "core/text.hpp"
#include "credentials/fixture.hpp"
#include "objects/credentials/azure_signature.hpp"

namespace holdfast::testing {
namespace {

class Azure : public Credentials {
protected:
    [[nodiscard]] Result<AzureAuthorizer> open(Variables variables, AccessOptions options = {}) const {
        return AzureAuthorizer::create(with(std::move(variables), std::move(options)));
    }

    [[nodiscard]] std::string place(Variables variables, AccessOptions options = {}) const {
        const auto azure = open(std::move(variables), std::move(options)).value();
        return fmt::format("{}|{}|{}", azure.endpoint(), azure.account(), azure.origin());
    }

    static std::string bearer(const AzureAuthorizer& azure) {
        return header_of(signed_by(azure).headers, "Authorization");
    }

    [[nodiscard]] Variables application(const std::string& name, const std::string& value) const {
        return {{"AZURE_STORAGE_ACCOUNT", "a"},
                {"AZURE_AUTHORITY_HOST", entra.url() + "/"},
                {"AZURE_TENANT_ID", "tenant"},
                {"AZURE_CLIENT_ID", "client"},
                {name, value}};
    }

    const std::string joined = "AZURE_STORAGE_CONNECTION_STRING";
    MockService entra{[](const auto&, std::size_t number) {
        return http::Response{.body = fmt::format(R"({{"access_token":"t{}","expires_in":3600}})", number)};
    }};
};

TEST_F(Azure, SettingsComeFromAConnectionStringOrFromVariables) {
    EXPECT_EQ(
        place({{joined, "DefaultEndpointsProtocol=https;AccountName=a;AccountKey=a2V5;EndpointSuffix=x.cn"}}),
        "https://a.blob.x.cn|a|an account key");
    EXPECT_EQ(
        place({{joined, "\" accountname = a; ACCOUNTKEY=a2V5cw==;BlobEndpoint=http://localhost:1/a/;\"\r"}}),
        "http://localhost:1/a|a|an account key");
    EXPECT_EQ(place({{joined, "BlobEndpoint=https://a.blob.x/;SharedAccessSignature=sv=1&sig=s"}}),
              "https://a.blob.x|a|a shared access signature");
    EXPECT_EQ(place({{joined, "UseDevelopmentStorage=true"}}),
              "http://127.0.0.1:10000/devstoreaccount1|devstoreaccount1|an account key");
    EXPECT_EQ(place({{"AZURE_STORAGE_ACCOUNT", "a"}, {"AZURE_STORAGE_KEY", "a2V5"}}),
              "https://a.blob.core.windows.net|a|an account key");
    EXPECT_EQ(place({}, {.endpoint = "http://localhost:1/a?sig=s"}),
              "http://localhost:1/a|a|a shared access signature");
    EXPECT_EQ(place({}, {.account = "a", .anonymous = true}),
              "https://a.blob.core.windows.net|a|anonymous access");
}

TEST_F(Azure, EachSideHasItsOwnAccountAndNeverAnothersSecret) {
    const Variables variables{{joined, "AccountName=a;AccountKey=a2V5"},
                              {"COLD_2_AZURE_STORAGE_ACCOUNT", "b"},
                              {"COLD_2_AZURE_STORAGE_SAS_TOKEN", "sig=s"}};
    EXPECT_EQ(place(variables, {.profile = "cold-2"}),
              "https://b.blob.core.windows.net|b|a shared access signature");
    EXPECT_TRUE(is_invalid(open(variables, {.profile = "warm"}), "set WARM_AZURE_STORAGE_CONNECTION_STRING"));
    EXPECT_TRUE(is_invalid(open(variables, {.account = "c"}), "found no Azure credentials"));
}

TEST_F(Azure, FaultsAreNamedWithoutQuotingSecrets) {
    for (const auto& [text, cause] :
         Variables{{"hush", "not like Name=value"},
                   {"AccountName=a;AccountKey=hush!", "not base64"},
                   {"AccountKey=hush", "no Azure account is named"},
                   {"AccountName=a/hush", "may hold only"},
                   {"AccountName=a;SharedAccessSignature=sv=hush", "has no 'sig'"},
                   {"AccountName=a", "found no Azure credentials"}}) {
        const auto azure = open({{joined, text}});
        ASSERT_TRUE(is_invalid(azure, cause));
        EXPECT_THAT(azure.error().message, Not(HasSubstr("hush")));
    }
    EXPECT_TRUE(
        is_invalid(open({{"AZURE_STORAGE_ACCOUNT", "a"}, {"AZURE_CLIENT_SECRET", "s"}}), "AZURE_TENANT_ID"));
}

TEST_F(Azure, ASharedKeyCoversTheRequestInAzuresOrder) {
    http::Request request{.method = "PUT",
                          .url = "http://localhost:1/a/c/x%20y?comp=block&BlockId=YQ%3D%3D",
                          .headers = {{"x-ms-meta-i0", "1"},
                                      {"X-MS-Meta-i_", " 2 "},
                                      {"If-None-Match", "*"},
                                      {"x-ms-meta-i", "3"},
                                      {"Content-Type", "t"}},
                          .body = "12345"};
    const auto azure = open({{joined, "AccountName=a;AccountKey=a2V5"}}).value();
    check(azure.authorize(request));
    check(azure.authorize(request, 1min));
    const std::string text =
        "PUT\n\n\n5\n\nt\n\n\n\n*\n\n\nx-ms-date:Fri, 15 Jan 2027 08:01:00 "
        "GMT\nx-ms-meta-i:3\nx-ms-meta-i_:2\n"
        "x-ms-meta-i0:1\n/a/a/c/x%20y\nblockid:YQ==\ncomp:block";
    EXPECT_EQ(shared_key_text(request, "a"), text);
    EXPECT_EQ(header_of(request.headers, "Authorization"),
              "SharedKey a:" + to_base64(hmac_sha256("key", text)));
    EXPECT_EQ(shared_key_text({.url = "https://a.blob.x"}, "a"), "GET\n\n\n\n\n\n\n\n\n\n\n\n/a/");
    EXPECT_FALSE(azure.expired(request));
}

TEST_F(Azure, ASasIsAddedToTheUrlOnce) {
    const auto azure =
        open({{"AZURE_STORAGE_SAS_TOKEN", "?se=12:00&sig=a+b%3D"}}, {.endpoint = "http://localhost/a"})
            .value();
    http::Request request{.url = "http://localhost/a/c?comp=list"};
    check(azure.authorize(request));
    check(azure.authorize(request));
    EXPECT_EQ(request.url, "http://localhost/a/c?comp=list&se=12%3A00&sig=a%2Bb%3D");
    EXPECT_EQ(header_of(request.headers, "Authorization"), "");
    EXPECT_EQ(azure.presign("http://localhost/a/c/b", 1h), "http://localhost/a/c/b?se=12%3A00&sig=a%2Bb%3D");
}

TEST_F(Azure, AServicePrincipalsTokenIsRenewedBeforeExpiryAndWhenRefused) {
    const auto azure = open(application("AZURE_CLIENT_SECRET", "a&b")).value();
    EXPECT_EQ(bearer(azure), "Bearer t1");
    clock.advance(56min);
    EXPECT_EQ(bearer(azure), "Bearer t2");
    EXPECT_TRUE(azure.expired(signed_by(azure)));
    EXPECT_EQ(bearer(azure), "Bearer t3");
    EXPECT_EQ(entra.requests().at(0).target, "/tenant/oauth2/v2.0/token");
    EXPECT_EQ(
        entra.requests().at(0).body,
        "grant_type=client_credentials&client_id=client&scope=https%3A%2F%2Fstorage.azure.com%2F.default&"
        "client_secret=a%26b");
    EXPECT_TRUE(
        fails_with(azure.presign(azure.endpoint() + "/c/b", 1h), ErrorCode::other, "only an account key"));
}

TEST_F(Azure, AWorkloadIdentitysFileIsReadForEachRenewal) {
    home.write("token", "first");
    const auto azure = open(application("AZURE_FEDERATED_TOKEN_FILE", home / "token")).value();
    home.write("token", "second\n");
    clock.advance(1h);
    EXPECT_EQ(bearer(azure), "Bearer t2");
    const Settings form = form_of(entra.requests().at(1).body);
    EXPECT_EQ(form["client_assertion"], "second");
    EXPECT_EQ(form["client_assertion_type"], "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
}

TEST_F(Azure, TheManagedIdentityIsUsedOnlyWhenAskedFor) {
    MockService machine([this](const auto&, std::size_t number) {
        const auto end =
            std::chrono::floor<std::chrono::seconds>(clock.wall() + 1h).time_since_epoch().count();
        return http::Response{
            .status = number == 1 ? 410 : 200,
            .body = fmt::format(R"({{"access_token":"m{}","expires_in":"86400","expires_on":"{}"}})", number,
                                end)};
    });
    Variables variables{{"AZURE_STORAGE_ACCOUNT", "a"},
                        {"AZURE_CLIENT_ID", "client"},
                        {"AZURE_POD_IDENTITY_AUTHORITY_HOST", machine.url()}};
    EXPECT_TRUE(is_invalid(open(variables), "found no Azure credentials"));
    EXPECT_TRUE(machine.requests().empty());

    const auto azure = open(variables, {.managed_identity = true}).value();
    EXPECT_EQ(bearer(azure), "Bearer m2");
    clock.advance(56min);
    EXPECT_EQ(bearer(azure), "Bearer m3");
    EXPECT_EQ(
        machine.requests().back().target,
        "/metadata/identity/oauth2/token?api-version=2018-02-01&resource=https%3A%2F%2Fstorage.azure.com%2F&"
        "client_id=client");
    EXPECT_EQ(header_of(machine.requests().back().headers, "Metadata"), "true");

    variables.insert({{"IDENTITY_ENDPOINT", machine.url() + "/msi"},
                      {"IDENTITY_HEADER", "h"},
                      {"AZURE_TOKEN_CREDENTIALS", "ManagedIdentityCredential"}});
    EXPECT_EQ(bearer(open(variables).value()), "Bearer m4");
    EXPECT_EQ(machine.requests().back().path(), "/msi");
    EXPECT_EQ(header_of(machine.requests().back().headers, "X-IDENTITY-HEADER"), "h");
}

}  // namespace
}  // namespace holdfast::testing
