#pragma once

#include <vector>

#include <fmt/core.h>

#include <holdfast/http/server.hpp>
#include <holdfast/objects/credentials.hpp>

#include "core/mutex.hpp"
#include "objects/credentials/canonical.hpp"
#include "objects/credentials/settings.hpp"
#include "support/expect.hpp"
#include "support/temp_folder.hpp"

namespace holdfast::testing {

using namespace std::chrono_literals;
using namespace objects;
using namespace objects::credentials;
using ::testing::HasSubstr;
using ::testing::Not;

using Variables = std::map<std::string, std::string>;

inline std::string header_of(const http::Headers& headers, std::string_view name) {
    return std::string(http::find_header(headers, name).value_or(""));
}

inline Settings form_of(std::string_view text) {
    const Pairs pairs = parse_query(text);
    return {{pairs.begin(), pairs.end()}};
}

/// A token service on loopback, which keeps the requests that it gets.
class MockService {
public:
    /// Its second argument counts requests, from 1.
    using Answer = std::function<http::Response(const http::Incoming&, std::size_t)>;

    explicit MockService(Answer answer)
        : server_(
              http::Server::start({}, http::buffered([this, answer = std::move(answer)](const auto& request) {
                                      const Lock lock(mutex_);
                                      requests_.push_back(request);
                                      return answer(request, requests_.size());
                                  }))
                  .value()) {}

    [[nodiscard]] std::string url() const { return server_.url(); }
    [[nodiscard]] std::vector<http::Incoming> requests() {
        const Lock lock(mutex_);
        return requests_;
    }

private:
    Mutex mutex_;
    std::vector<http::Incoming> requests_ HOLDFAST_GUARDED_BY(mutex_);
    http::Server server_;
};

/// A home folder and an environment of the test's own, in which no real metadata service is ever asked.
class Credentials : public ::testing::Test {
protected:
    Credentials() { std::filesystem::create_directory(home / ".aws"); }

    [[nodiscard]] AccessOptions with(Variables variables, AccessOptions options = {}) const {
        variables.insert({{"HOME", home.path()},
                          {"PATH", "/usr/bin:/bin"},
                          {"AWS_EC2_METADATA_DISABLED", "true"},
                          {"AWS_ENDPOINT_URL_STS", stray.url()},
                          {"AZURE_AUTHORITY_HOST", stray.url()},
                          {"AZURE_POD_IDENTITY_AUTHORITY_HOST", stray.url()}});
        options.environment = std::move(variables);
        options.clock = &clock;
        return options;
    }

    /// A request that is signed, and never sent.
    template <class Authorizer>
    static http::Request signed_by(const Authorizer& authorizer) {
        http::Request request{.url = "http://127.0.0.1/bucket/key"};
        check(authorizer.authorize(request));
        return request;
    }

    static std::string key_id(const AwsAuthorizer& authorizer) {
        const std::string signature = header_of(signed_by(authorizer).headers, "Authorization");
        const auto start = signature.find('=') + 1;
        return signature.substr(start, signature.find('/') - start);
    }

    [[nodiscard]] std::string key_id_with(Variables variables, AccessOptions options = {}) const {
        return key_id(AwsAuthorizer::create(with(std::move(variables), std::move(options))).value());
    }

    void TearDown() override { EXPECT_EQ(stray.requests().size(), 0); }

    TempFolder home;
    ManualClock clock;
    /// Gets whatever is sent to a service that the test did not expect to be asked.
    MockService stray{[](const auto&, auto) { return http::Response{.status = 400}; }};
};

}  // namespace holdfast::testing
