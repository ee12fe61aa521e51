#include "objects/credentials/aws_sources.hpp"

#include <set>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/try.hpp"
#include "objects/credentials/aws_profiles.hpp"
#include "objects/credentials/aws_services.hpp"

namespace holdfast::objects::credentials {
namespace {

constexpr std::string_view no_aws_credentials =
    "found no AWS credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, name a profile, or ask for "
    "anonymous access";

Result<Credential> keys_in(const Settings& settings, const std::string& id, const std::string& secret,
                           const std::string& token) {
    if (!settings.has(id) || !settings.has(secret)) {
        return fail(Error::invalid_input(fmt::format("{} is not set", settings.has(id) ? secret : id)));
    }
    return Credential{.key_id = settings[id], .secret = settings[secret], .token = settings[token]};
}

bool has_keys(const Settings& profile) {
    return profile.has("aws_access_key_id") || profile.has("aws_secret_access_key");
}

std::string profile_origin(const std::string& name) {
    return fmt::format("the profile '{}'", printable(name));
}

class AwsChain {
public:
    AwsChain(const AccessOptions& options, Settings environment, AwsProfiles profiles)
        : options_(options), environment_(std::move(environment)), profiles_(std::move(profiles)) {}

    Result<AwsAccess> resolve() {
        name_ = first_of(
            {options_.profile, environment_["AWS_PROFILE"], environment_["AWS_DEFAULT_PROFILE"], "default"});
        profile_ = HOLDFAST_TRY(profiles_.profile(name_));
        access_.region =
            first_of({options_.region,
                      preferred(first_of({environment_["AWS_REGION"], environment_["AWS_DEFAULT_REGION"]}),
                                profile_["region"]),
                      "us-east-1"});
        HOLDFAST_TRY(check_name("the AWS region", access_.region));
        access_.ca_file = preferred(environment_["AWS_CA_BUNDLE"], profile_["ca_bundle"]);
        if (const std::string style = profile_["s3.addressing_style"];
            style == "path" || style == "virtual") {
            access_.addressing_style = style;
        }
        if (const std::string url = first_of({options_.endpoint, endpoint_for("S3", "s3")}); !url.empty()) {
            access_.endpoint = HOLDFAST_TRY(checked_endpoint("the S3 endpoint", url));
        }
        access_.source =
            options_.anonymous ? Source{.origin = "anonymous access"} : HOLDFAST_TRY(first_source());
        return access_;
    }

private:
    /// A profile that was named for this side goes before the variables, which both sides share.
    std::string preferred(std::string_view variable, std::string_view setting) const {
        return options_.profile.empty() ? first_of({variable, setting}) : first_of({setting, variable});
    }

    std::string endpoint_for(const std::string& upper, const std::string& lower) const {
        if (environment_.is_true("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS") ||
            profile_.is_true("ignore_configured_endpoint_urls")) {
            return "";
        }
        return preferred(
            first_of({environment_["AWS_ENDPOINT_URL_" + upper], environment_["AWS_ENDPOINT_URL"]}),
            first_of({profile_[lower + ".endpoint_url"], profile_["endpoint_url"]}));
    }

    Result<Sts> sts() const {
        const std::string usual = fmt::format("https://sts.{}.amazonaws.com{}", access_.region,
                                              access_.region.starts_with("cn-") ? ".cn" : "");
        return Sts{
            HOLDFAST_TRY(checked_endpoint("the STS endpoint", first_of({endpoint_for("STS", "sts"), usual}))),
            access_.region, access_.ca_file, options_.clock};
    }

    Result<Source> first_source() {
        if (options_.profile.empty()) {
            if (environment_.has("AWS_ACCESS_KEY_ID") || environment_.has("AWS_SECRET_ACCESS_KEY")) {
                return from_variables();
            }
            if (environment_.has("AWS_WEB_IDENTITY_TOKEN_FILE") && !profile_.has("role_arn")) {
                return from_web_identity_variables();
            }
        }
        if (Source source = HOLDFAST_TRY(from_profile(name_)); source.fetch) {
            return source;
        }
        if (std::string url = HOLDFAST_TRY(container_url(environment_)); !url.empty()) {
            return container_role(std::move(url), environment_);
        }
        if (environment_.is_true("AWS_EC2_METADATA_DISABLED")) {
            return fail(Error::invalid_input(std::string(no_aws_credentials)));
        }
        access_.advice = no_aws_credentials;
        return from_instance();
    }

    Source from_variables() const {
        return {.origin = "the AWS_* variables",
                .fetch = [keys = keys_in(environment_, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY",
                                         "AWS_SESSION_TOKEN")] { return keys; },
                .fixed = true};
    }

    Result<Source> from_web_identity_variables() const {
        if (!environment_.has("AWS_ROLE_ARN")) {
            return fail(Error::invalid_input("AWS_WEB_IDENTITY_TOKEN_FILE is set, but AWS_ROLE_ARN is not"));
        }
        return web_identity(HOLDFAST_TRY(sts()),
                            {{{"role_arn", environment_["AWS_ROLE_ARN"]},
                              {"role_session_name", environment_["AWS_ROLE_SESSION_NAME"]},
                              {"web_identity_token_file", environment_["AWS_WEB_IDENTITY_TOKEN_FILE"]}}});
    }

    Result<Source> from_instance() const {
        const bool by_ipv6 = preferred(environment_["AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE"],
                                       profile_["ec2_metadata_service_endpoint_mode"]) == "IPv6";
        const std::string url = first_of({preferred(environment_["AWS_EC2_METADATA_SERVICE_ENDPOINT"],
                                                    profile_["ec2_metadata_service_endpoint"]),
                                          by_ipv6 ? "http://[fd00:ec2::254]" : "http://169.254.169.254"});
        return instance_role(HOLDFAST_TRY(checked_endpoint("the instance metadata endpoint", url)),
                             environment_.is_true("AWS_EC2_METADATA_V1_DISABLED") ||
                                 profile_.is_true("ec2_metadata_v1_disabled"));
    }

    /// The files are read again for each renewal, since sign-in tools write new keys into them.
    Source from_keys_of(const std::string& name) const {
        return {profile_origin(name), [name, environment = environment_]() -> Result<Credential> {
                    const AwsProfiles profiles = HOLDFAST_TRY(AwsProfiles::read(environment));
                    return keys_in(HOLDFAST_TRY(profiles.profile(name)), "aws_access_key_id",
                                   "aws_secret_access_key", "aws_session_token");
                }};
    }

    // NOLINTBEGIN(misc-no-recursion): each profile is visited once

    /// It has no `fetch` if the profile says nothing about credentials.
    Result<Source> from_profile(const std::string& name) {
        const Settings profile = HOLDFAST_TRY(profiles_.profile(name));
        // The profile that a role is assumed with gives its keys even if it has a role too.
        if (has_keys(profile) && (!profile.has("role_arn") || !visited_.empty())) {
            return from_keys_of(name);
        }
        if (profile.has("role_arn")) {
            return from_role(name, profile).map_error([&](const Error& error) {
                return error.within(profile_origin(name));
            });
        }
        if (profile.has("credential_process")) {
            return credential_process(profile_origin(name), profile["credential_process"], environment_);
        }
        if (profile.has("sso_session") || profile.has("sso_start_url") || profile.has("login_session")) {
            return fail(Error::invalid_input(fmt::format(
                "{} signs in through a browser (SSO), which Holdfast does not do. Use another profile with "
                "'credential_process = aws configure export-credentials --profile {}'",
                profile_origin(name), printable(name))));
        }
        return Source{};
    }

    Result<Source> from_role(const std::string& name, const Settings& profile) {
        if (!visited_.insert(name).second || visited_.size() > 16) {
            return fail(
                Error::invalid_input("its source_profile leads in a circle, or through over 16 roles"));
        }
        if (profile.has("mfa_serial")) {
            return fail(
                Error::invalid_input("it needs an MFA code; get its keys through a credential_process"));
        }
        if (profile.has("web_identity_token_file")) {
            return web_identity(HOLDFAST_TRY(sts()), profile);
        }
        Source base = HOLDFAST_TRY(profile.has("source_profile") ? from_profile(profile["source_profile"])
                                                                 : from_named(profile["credential_source"]));
        if (!base.fetch) {
            return fail(Error::invalid_input(
                "its role_arn needs a source_profile or a credential_source that has credentials, or a "
                "web_identity_token_file"));
        }
        return assumed_role(HOLDFAST_TRY(sts()), profile, std::move(base));
    }

    // NOLINTEND(misc-no-recursion)

    Result<Source> from_named(const std::string& source) const {
        if (source == "Environment") {
            return from_variables();
        }
        if (source == "Ec2InstanceMetadata" && !environment_.is_true("AWS_EC2_METADATA_DISABLED")) {
            return from_instance();
        }
        const std::string url = source == "EcsContainer" ? HOLDFAST_TRY(container_url(environment_)) : "";
        return url.empty() ? Source{} : container_role(url, environment_);
    }

    const AccessOptions& options_;
    Settings environment_;
    AwsProfiles profiles_;
    std::string name_;
    Settings profile_;
    std::set<std::string> visited_;
    AwsAccess access_;
};

}  // namespace

Result<AwsAccess> find_aws_access(const AccessOptions& options) {
    Settings environment = environment_of(options);
    AwsProfiles profiles = HOLDFAST_TRY(AwsProfiles::read(environment));
    return AwsChain(options, std::move(environment), std::move(profiles)).resolve();
}

}  // namespace holdfast::objects::credentials
