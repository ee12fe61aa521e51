#include "objects/credentials/aws_services.hpp"

#include <cctz/time_zone.h>
#include <fmt/core.h>

#include "core/stored_time.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "http/url.hpp"
#include "objects/credentials/helper_program.hpp"
#include "objects/credentials/sigv4.hpp"
#include "objects/credentials/token_service.hpp"

namespace holdfast::objects::credentials {

Result<Credential> aws_credential(std::string_view document) {
    const Settings fields = fields_of(document);
    Credential credential{.key_id = fields["AccessKeyId"],
                          .secret = fields["SecretAccessKey"],
                          .token = first_of({fields["SessionToken"], fields["Token"]})};
    if (credential.key_id.empty() || credential.secret.empty()) {
        return fail(Error::permanent("its answer is not a document with AccessKeyId and SecretAccessKey"));
    }
    if (fields.has("Expiration")) {
        cctz::time_point<cctz::seconds> time;
        const auto reads_as = [&](const char* format) {
            return cctz::parse(format, fields["Expiration"], cctz::utc_time_zone(), &time);
        };
        if (!reads_as("%Y-%m-%dT%H:%M:%E*S%Ez") && !reads_as("%Y-%m-%dT%H:%M:%E*S")) {
            return fail(Error::permanent("its Expiration is not a time like 2030-01-31T12:00:00Z"));
        }
        credential.expiry = stored_time(time.time_since_epoch());
    }
    return credential;
}

namespace {

Pairs role_form(std::string action, const Settings& role) {
    Pairs form{{"Action", std::move(action)},
               {"Version", "2011-06-15"},
               {"RoleArn", role["role_arn"]},
               {"RoleSessionName", first_of({role["role_session_name"], "holdfast"})}};
    if (role.has("duration_seconds")) {
        form.emplace_back("DurationSeconds", role["duration_seconds"]);
    }
    return form;
}

Result<Credential> ask_instance(const std::string& endpoint, bool needs_token) {
    const auto session =
        ask(nearby_service(), {.method = "PUT",
                               .url = endpoint + "/latest/api/token",
                               .headers = {{"X-aws-ec2-metadata-token-ttl-seconds", "300"}}});
    if (!session) {
        // The usual cause is a machine that is not AWS's, which more tries would only keep waiting.
        return fail(Error::invalid_input(session.error().message));
    }
    http::Request request{.url = endpoint + "/latest/meta-data/iam/security-credentials/"};
    std::string token;
    const bool is_old_service = session->status >= 403 && session->status <= 405;
    if (needs_token || !is_old_service) {
        token = HOLDFAST_TRY(body_of(session));
        request.headers.push_back({"X-aws-ec2-metadata-token", token});
    }
    const std::string roles = HOLDFAST_TRY(body_of(ask(nearby_service(), request), {token}));
    request.url += encode_component(trim(split(roles, '\n').front()));
    return body_of(ask(nearby_service(), request), {token}).and_then(aws_credential);
}

}  // namespace

Source assumed_role(const Sts& sts, const Settings& role, Source base) {
    Pairs pairs = role_form("AssumeRole", role);
    if (role.has("external_id")) {
        pairs.emplace_back("ExternalId", role["external_id"]);
    }
    return {fmt::format("the role {}, by way of {}", printable(role["role_arn"]), base.origin),
            [sts, form = format_query(pairs), fetch = std::move(base.fetch)]() -> Result<Credential> {
                const Credential caller = HOLDFAST_TRY(fetch());
                http::Request request = form_request(sts.endpoint + "/", form);
                SigV4("sts").sign(request, {caller, sts.region, sts.clock->wall(), hex(sha256(form))});
                return body_of(ask(service_at(sts.endpoint, sts.ca_file), request), {caller.token})
                    .and_then(aws_credential);
            }};
}

Source web_identity(const Sts& sts, const Settings& role) {
    return {fmt::format("the role {}, by way of a web identity", printable(role["role_arn"])),
            [sts, role]() -> Result<Credential> {
                const std::string token = HOLDFAST_TRY(read_token_file(role["web_identity_token_file"]));
                Pairs pairs = role_form("AssumeRoleWithWebIdentity", role);
                pairs.emplace_back("WebIdentityToken", token);
                const std::string form = format_query(pairs);
                return body_of(
                           ask(service_at(sts.endpoint, sts.ca_file), form_request(sts.endpoint + "/", form)),
                           {token})
                    .and_then(aws_credential);
            }};
}

Source credential_process(std::string origin, std::string command, Settings environment) {
    return {"the credential_process of " + std::move(origin),
            [command = std::move(command), environment = std::move(environment)]() -> Result<Credential> {
                const std::string output = HOLDFAST_TRY(run_helper(command, environment));
                if (fields_of(output)["Version"] != "1") {
                    return fail(Error::permanent(R"(it did not print JSON with "Version": 1)"));
                }
                return aws_credential(output);
            }};
}

Result<std::string> container_url(const Settings& environment) {
    const std::string path = environment["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"];
    std::string url =
        path.empty() ? environment["AWS_CONTAINER_CREDENTIALS_FULL_URI"] : "http://169.254.170.2" + path;
    const std::string host = http::parse_http_url(url).value_or(http::Url{}).host;
    if (url.empty() || is_confidential(url) || host == "169.254.170.2" || host == "169.254.170.23" ||
        host == "[fd00:ec2::23]") {
        return url;
    }
    return fail(Error::invalid_input(
        "the URL in AWS_CONTAINER_CREDENTIALS_… must be https, or name this machine or the container agent"));
}

Source container_role(std::string url, Settings environment) {
    return {"the container's role",
            [url = std::move(url), environment = std::move(environment)]() -> Result<Credential> {
                const std::string file = environment["AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"];
                const std::string token = file.empty() ? environment["AWS_CONTAINER_AUTHORIZATION_TOKEN"]
                                                       : HOLDFAST_TRY(read_token_file(file));
                http::Request request{.url = url};
                if (!token.empty()) {
                    request.headers.push_back({"Authorization", token});
                }
                const auto options = url.starts_with("https:") ? service_at(url) : nearby_service();
                return body_of(ask(options, request), {token}).and_then(aws_credential);
            }};
}

Source instance_role(std::string endpoint, bool needs_token) {
    return {"the instance's role",
            [endpoint = std::move(endpoint), needs_token] { return ask_instance(endpoint, needs_token); }};
}

}  // namespace holdfast::objects::credentials
