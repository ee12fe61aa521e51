#include <fmt/core.h>

#include <holdfast/objects/credentials.hpp>

#include "core/try.hpp"
#include "objects/credentials/aws_sources.hpp"
#include "objects/credentials/sigv4.hpp"

namespace holdfast::objects {

struct AwsAuthorizer::State {
    State(credentials::AwsAccess found, const Clock& time)
        : access(std::move(found)), clock(time), renewer(access.source, time) {}

    [[nodiscard]] bool is_anonymous() const { return !access.source.fetch; }

    [[nodiscard]] credentials::Signing signing(const credentials::Credential& credential,
                                               const SigningScope& scope, std::string_view payload) const {
        return {credential, scope.region.empty() ? access.region : scope.region,
                clock.wall() + scope.clock_offset, payload};
    }

    credentials::AwsAccess access;
    const Clock& clock;
    credentials::Renewer renewer;
    credentials::SigV4 signer{"s3"};
};

Result<AwsAuthorizer> AwsAuthorizer::create(const AccessOptions& options) {
    auto state = std::make_unique<State>(HOLDFAST_TRY(credentials::find_aws_access(options)), *options.clock);
    if (auto started = state->is_anonymous() ? Result<>() : state->renewer.start(); !started) {
        const std::string& advice = state->access.advice;
        return fail(advice.empty()
                        ? started.error()
                        : Error::invalid_input(fmt::format("{} ({})", advice, started.error().message)));
    }
    return AwsAuthorizer(std::move(state));
}

AwsAuthorizer::AwsAuthorizer(std::unique_ptr<State> state) : state_(std::move(state)) {}
AwsAuthorizer::AwsAuthorizer(AwsAuthorizer&&) noexcept = default;
AwsAuthorizer& AwsAuthorizer::operator=(AwsAuthorizer&&) noexcept = default;
AwsAuthorizer::~AwsAuthorizer() = default;

const std::string& AwsAuthorizer::endpoint() const {
    return state_->access.endpoint;
}

const std::string& AwsAuthorizer::region() const {
    return state_->access.region;
}

const std::string& AwsAuthorizer::ca_file() const {
    return state_->access.ca_file;
}

const std::string& AwsAuthorizer::addressing_style() const {
    return state_->access.addressing_style;
}

const std::string& AwsAuthorizer::origin() const {
    return state_->access.source.origin;
}

Result<> AwsAuthorizer::authorize(http::Request& request, const SigningScope& scope) const {
    if (state_->is_anonymous()) {
        return {};
    }
    const auto credential = HOLDFAST_TRY(state_->renewer.current());
    const auto given = http::find_header(request.headers, "x-amz-content-sha256");
    const std::string payload(given.value_or(credentials::unsigned_payload));
    if (!given) {
        request.headers.push_back({"x-amz-content-sha256", payload});
    }
    state_->signer.sign(request, state_->signing(*credential, scope, payload));
    return {};
}

Result<std::string> AwsAuthorizer::presign(std::string_view url, Duration lifetime,
                                           const SigningScope& scope) const {
    if (lifetime <= Duration{} || lifetime > std::chrono::days{7}) {
        return fail(Error::invalid_input("a presigned URL lasts for up to 7 days"));
    }
    if (state_->is_anonymous()) {
        return std::string(url);
    }
    const auto credential = HOLDFAST_TRY(state_->renewer.current());
    return state_->signer.presign({.url = std::string(url)},
                                  state_->signing(*credential, scope, credentials::unsigned_payload),
                                  lifetime);
}

bool AwsAuthorizer::expired(const http::Request& sent) const {
    const std::string_view signature = http::find_header(sent.headers, "Authorization").value_or("");
    const std::string_view token = http::find_header(sent.headers, "x-amz-security-token").value_or("");
    return !state_->is_anonymous() && state_->renewer.discard([&](const credentials::Credential& held) {
        return token == held.token && signature.find("=" + held.key_id + "/") != std::string_view::npos;
    });
}

}  // namespace holdfast::objects
