#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <holdfast/http/client.hpp>

namespace holdfast::objects {

/// How one side of a transfer is reached. What is left empty comes from where the cloud's own tools keep it.
struct AccessOptions {
    /// AWS: a profile, which then goes before the keys, region and endpoint in `AWS_*` variables.
    /// Azure: "backup" reads `BACKUP_AZURE_STORAGE_KEY` in place of `AZURE_STORAGE_KEY`, and so on.
    std::string profile{};
    /// AWS: a compatible server's URL. Azure: the blob service's URL, with the account if that is in its
    /// path.
    std::string endpoint{};
    /// AWS only.
    std::string region{};
    /// Azure only.
    std::string account{};
    /// Sends no credential, and looks for none.
    bool anonymous = false;
    /// Azure only: asks this machine's managed identity, which is never tried otherwise.
    bool managed_identity = false;
    /// In place of this process's variables.
    std::optional<std::map<std::string, std::string>> environment{};
    /// It must outlive the authorizer.
    const Clock* clock = &Clock::system();
};

/// What a client has learnt from S3's replies.
struct SigningScope {
    /// By default, the authorizer's.
    std::string_view region{};
    /// The server's time less ours.
    Duration clock_offset{};
};

/// Signs requests to S3. Thread-safe. A temporary credential is renewed before it expires, by one caller at a
/// time. No error, log line or accessor holds a secret.
///
/// A failure to renew is `refused`, with a time to wait: nothing was sent, and no object is at fault.
class AwsAuthorizer {
public:
    /// Gets the first credential, so it may block. Faulty or missing settings are `invalid_input`.
    [[nodiscard]] static Result<AwsAuthorizer> create(const AccessOptions& options);
    AwsAuthorizer(AwsAuthorizer&& other) noexcept;
    AwsAuthorizer& operator=(AwsAuthorizer&& other) noexcept;
    ~AwsAuthorizer();

    /// Without a slash at its end. Empty for AWS itself.
    [[nodiscard]] const std::string& endpoint() const;
    /// "us-east-1" if none is set.
    [[nodiscard]] const std::string& region() const;
    /// The certificates that `AWS_CA_BUNDLE` or the profile names, for `http::ClientOptions::ca_file`.
    [[nodiscard]] const std::string& ca_file() const;
    /// The profile's `addressing_style`: "path", "virtual", or empty for the client's choice.
    [[nodiscard]] const std::string& addressing_style() const;
    /// Where the credential comes from, for people: "the profile 'work'".
    [[nodiscard]] const std::string& origin() const;

    /// Signs the URL, which must be percent-encoded already, and every header. Call it last, and again before
    /// each try: it replaces what it added before. The body is unsigned unless `x-amz-content-sha256` is set.
    [[nodiscard]] Result<> authorize(http::Request& request, const SigningScope& scope = {}) const;

    /// A URL that lets anyone GET `url` until `lifetime` or the credential ends. It is a secret.
    [[nodiscard]] Result<std::string> presign(std::string_view url, Duration lifetime,
                                              const SigningScope& scope = {}) const;

    /// Says that the server refused the credential in `sent`, so that the next `authorize` seeks another.
    /// False if no other is to be had just now.
    [[nodiscard]] bool expired(const http::Request& sent) const;

private:
    struct State;
    explicit AwsAuthorizer(std::unique_ptr<State> state);
    std::unique_ptr<State> state_;
};

/// Authorizes requests to Azure Blob Storage, by Shared Key, SAS or a bearer token. It has the contract of
/// `AwsAuthorizer`.
class AzureAuthorizer {
public:
    [[nodiscard]] static Result<AzureAuthorizer> create(const AccessOptions& options);
    AzureAuthorizer(AzureAuthorizer&& other) noexcept;
    AzureAuthorizer& operator=(AzureAuthorizer&& other) noexcept;
    ~AzureAuthorizer();

    /// What "/CONTAINER/BLOB" is added to. It has no query, and no slash at its end.
    [[nodiscard]] const std::string& endpoint() const;
    /// Empty if neither the settings nor the endpoint name it.
    [[nodiscard]] const std::string& account() const;
    [[nodiscard]] const std::string& origin() const;

    /// Adds `x-ms-date` and the credential. A SAS goes into the URL, which is a secret from then on. The
    /// caller sets `x-ms-version`, and `Content-Type` on a request with a body.
    [[nodiscard]] Result<> authorize(http::Request& request, Duration clock_offset = {}) const;

    /// For `x-ms-copy-source`: `url`, with a SAS that lets anyone read that blob for `lifetime`. It is a
    /// secret. A bearer token cannot make one, which is `permanent`.
    [[nodiscard]] Result<std::string> presign(std::string_view url, Duration lifetime) const;

    [[nodiscard]] bool expired(const http::Request& sent) const;

private:
    struct State;
    explicit AzureAuthorizer(std::unique_ptr<State> state);
    std::unique_ptr<State> state_;
};

}  // namespace holdfast::objects
