#include <fmt/core.h>

#include <holdfast/objects/credentials.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "http/url.hpp"
#include "objects/credentials/azure_settings.hpp"
#include "objects/credentials/azure_signature.hpp"
#include "objects/credentials/canonical.hpp"

namespace holdfast::objects {

struct AzureAuthorizer::State {
    State(credentials::AzureAccess found, const Clock& time)
        : access(std::move(found)), clock(time), renewer(access.source, time) {}

    [[nodiscard]] bool uses_tokens() const { return access.source.fetch != nullptr; }

    credentials::AzureAccess access;
    const Clock& clock;
    credentials::Renewer renewer;
};

Result<AzureAuthorizer> AzureAuthorizer::create(const AccessOptions& options) {
    auto state =
        std::make_unique<State>(HOLDFAST_TRY(credentials::find_azure_access(options)), *options.clock);
    if (state->uses_tokens()) {
        HOLDFAST_TRY(state->renewer.start());
    }
    return AzureAuthorizer(std::move(state));
}

AzureAuthorizer::AzureAuthorizer(std::unique_ptr<State> state) : state_(std::move(state)) {}
AzureAuthorizer::AzureAuthorizer(AzureAuthorizer&&) noexcept = default;
AzureAuthorizer& AzureAuthorizer::operator=(AzureAuthorizer&&) noexcept = default;
AzureAuthorizer::~AzureAuthorizer() = default;

const std::string& AzureAuthorizer::endpoint() const {
    return state_->access.endpoint;
}

const std::string& AzureAuthorizer::account() const {
    return state_->access.account;
}

const std::string& AzureAuthorizer::origin() const {
    return state_->access.source.origin;
}

Result<> AzureAuthorizer::authorize(http::Request& request, Duration clock_offset) const {
    const credentials::AzureAccess& access = state_->access;
    const auto credential = state_->uses_tokens() ? HOLDFAST_TRY(state_->renewer.current()) : nullptr;
    credentials::remove_headers(request.headers, {"Authorization", "x-ms-date"});
    request.headers.push_back({"x-ms-date", credentials::format_utc("%a, %d %b %Y %H:%M:%S GMT",
                                                                    state_->clock.wall() + clock_offset)});
    if (credential) {
        request.headers.push_back({"Authorization", "Bearer " + credential->token});
    } else if (!access.key.empty()) {
        const std::string signature =
            credentials::hmac_sha256(access.key, credentials::shared_key_text(request, access.account));
        request.headers.push_back(
            {"Authorization", fmt::format("SharedKey {}:{}", access.account, to_base64(signature))});
    } else if (!request.url.ends_with(access.sas)) {
        request.url = credentials::with_query(request.url, access.sas);
    }
    return {};
}

Result<std::string> AzureAuthorizer::presign(std::string_view url, Duration lifetime) const {
    const credentials::AzureAccess& access = state_->access;
    if (state_->uses_tokens()) {
        return fail(Error::permanent("only an account key or a SAS can let Azure read the source for us"));
    }
    if (!url.starts_with(access.endpoint + "/")) {
        return fail(Error::invalid_input("the blob to presign is not at " + access.endpoint));
    }
    if (access.key.empty()) {
        return access.sas.empty() ? std::string(url) : credentials::with_query(url, access.sas);
    }
    const std::string path =
        http::percent_decode(url.substr(0, url.find('?')).substr(access.endpoint.size()));
    return credentials::with_query(
        url, credentials::read_only_sas(access.account, access.key, path, state_->clock.wall() + lifetime));
}

bool AzureAuthorizer::expired(const http::Request& sent) const {
    return state_->uses_tokens() && state_->renewer.discard([&](const credentials::Credential& held) {
        return http::find_header(sent.headers, "Authorization") == "Bearer " + held.token;
    });
}

}  // namespace holdfast::objects
