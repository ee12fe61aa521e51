#include "objects/credentials/azure_tokens.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/try.hpp"
#include "objects/credentials/token_service.hpp"

namespace holdfast::objects::credentials {
namespace {

constexpr const char* storage_resource = "https://storage.azure.com/";

}  // namespace

Result<Credential> bearer_token(std::string_view document, const Clock& clock) {
    const Settings fields = fields_of(document);
    const auto left = parse_number<std::uint32_t>(fields["expires_in"]);
    const auto end = parse_number<std::uint32_t>(fields["expires_on"]);
    if (!fields.has("access_token") || !(left || end)) {
        return fail(Error::permanent("its answer is not a document with access_token and its expiry"));
    }
    // A managed identity hands out a cached token, whose `expires_in` is that of when it was new.
    return Credential{
        .token = fields["access_token"],
        .expiry = end ? WallTime{std::chrono::seconds{*end}} : clock.wall() + std::chrono::seconds{*left}};
}

Result<Source> application_identity(const Settings& variables, const Clock& clock) {
    for (const char* name : {"AZURE_TENANT_ID", "AZURE_CLIENT_ID"}) {
        if (!variables.has(name)) {
            return fail(Error::invalid_input(fmt::format("an Azure application's identity needs {}", name)));
        }
        HOLDFAST_TRY(check_name(name, variables[name]));
    }
    const std::string host = first_of({variables["AZURE_AUTHORITY_HOST"], "login.microsoftonline.com"});
    const std::string authority = HOLDFAST_TRY(checked_endpoint(
        "AZURE_AUTHORITY_HOST", host.find("://") == std::string::npos ? "https://" + host : host));
    if (!is_confidential(authority)) {
        return fail(Error::invalid_input("AZURE_AUTHORITY_HOST must be https"));
    }
    const std::string url = fmt::format("{}/{}/oauth2/v2.0/token", authority, variables["AZURE_TENANT_ID"]);
    const bool has_secret = variables.has("AZURE_CLIENT_SECRET");
    return Source{fmt::format("the {} {}", has_secret ? "service principal" : "workload identity",
                              variables["AZURE_CLIENT_ID"]),
                  [url, variables, has_secret, &clock]() -> Result<Credential> {
                      Pairs pairs{{"grant_type", "client_credentials"},
                                  {"client_id", variables["AZURE_CLIENT_ID"]},
                                  {"scope", fmt::format("{}.default", storage_resource)}};
                      const std::string secret =
                          has_secret ? variables["AZURE_CLIENT_SECRET"]
                                     : HOLDFAST_TRY(read_token_file(variables["AZURE_FEDERATED_TOKEN_FILE"]));
                      pairs.emplace_back(has_secret ? "client_secret" : "client_assertion", secret);
                      if (!has_secret) {
                          pairs.emplace_back("client_assertion_type",
                                             "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
                      }
                      const std::string form = format_query(pairs);
                      return bearer_token(
                          HOLDFAST_TRY(body_of(ask(service_at(url), form_request(url, form)), {secret})),
                          clock);
                  }};
}

Source managed_identity(const Settings& variables, const Clock& clock) {
    const std::string secret = variables["IDENTITY_HEADER"];
    const bool is_hosted = variables.has("IDENTITY_ENDPOINT") && !secret.empty();
    Pairs query{{"api-version", is_hosted ? "2019-08-01" : "2018-02-01"}, {"resource", storage_resource}};
    if (variables.has("AZURE_CLIENT_ID")) {
        query.emplace_back("client_id", variables["AZURE_CLIENT_ID"]);
    }
    const std::string url =
        is_hosted ? variables["IDENTITY_ENDPOINT"]
                  : first_of({variables["AZURE_POD_IDENTITY_AUTHORITY_HOST"], "http://169.254.169.254"}) +
                        "/metadata/identity/oauth2/token";
    const http::Request request{.url = with_query(url, format_query(query)),
                                .headers = {is_hosted ? http::Header{"X-IDENTITY-HEADER", secret}
                                                      : http::Header{"Metadata", "true"}}};
    return {"the managed identity", [request, secret, &clock]() -> Result<Credential> {
                const auto reply = ask(nearby_service(), request);
                auto body = body_of(reply, {secret});
                // So the service answers while it is starting or being updated.
                if (reply && (reply->status == 404 || reply->status == 410)) {
                    body.error().kind = ErrorKind::transient;
                }
                return bearer_token(HOLDFAST_TRY(std::move(body)), clock);
            }};
}

}  // namespace holdfast::objects::credentials
