#include "support/object_servers.hpp"

#include <csignal>
#include <stdexcept>

#include <fmt/core.h>

#include <holdfast/http/server.hpp>

#include "support/eventually.hpp"

namespace holdfast::testing {
namespace {

constexpr const char* minio_program = HOLDFAST_SOURCE_DIR "/build/programs/minio";
constexpr const char* azurite_script =
    HOLDFAST_SOURCE_DIR "/build/node/node_modules/azurite/dist/src/blob/main.js";
constexpr const char* minio_user = "holdfast";
constexpr const char* minio_password = "only-for-tests";

void require_ok(const http::Response& response) {
    if (!response.ok()) {
        throw std::runtime_error(fmt::format("the server answered {}: {}", response.status, response.body));
    }
}

}  // namespace

objects::Location ObjectServer::open(const std::string& path, const std::string& via) const {
    return objects::open_location(scheme() + path, {.access = {.environment = environment(via)}}).value();
}

Result<http::Response> ObjectServer::send(const http::Request& request) const {
    // A kept connection may be to the process before a restart.
    http::Request closing = request;
    closing.headers.push_back({"Connection", "close"});
    return client_.send(closing);
}

bool ObjectServer::start() {
    process_.emplace(command());
    return eventually([&] { return !process_->running() || is_ready(); }, std::chrono::seconds{90}) &&
           process_->running();
}

void ObjectServer::start_on_free_port() {
    // Another test may take the port first.
    for (int tries = 0; tries < 3; ++tries) {
        port_ = http::Server::start({}, [](http::Exchange&) {}).value().port();
        if (start()) {
            return;
        }
    }
    throw std::runtime_error("the server did not start: " + process_->out() + process_->err());
}

void ObjectServer::stop() {
    if (process_) {
        process_->signal(SIGTERM);
        process_->wait();
        process_.reset();
    }
}

void ObjectServer::restart() {
    stop();
    if (!start()) {
        throw std::runtime_error("the server did not start again: " + process_->out() + process_->err());
    }
}

bool MinioServer::available() {
    return std::filesystem::exists(minio_program);
}

std::vector<std::string> MinioServer::command() const {
    return {fmt::format("MINIO_ROOT_USER={}", minio_user),
            fmt::format("MINIO_ROOT_PASSWORD={}", minio_password),
            "MINIO_UPDATE=off",
            "MINIO_BROWSER=off",
            "AWS_EC2_METADATA_DISABLED=true",
            minio_program,
            "server",
            "--quiet",
            "--certs-dir",
            folder() / "certs",
            "--address",
            fmt::format("127.0.0.1:{}", port()),
            folder() / "data"};
}

bool MinioServer::is_ready() const {
    // Its health checks pass before it takes signed requests.
    http::Request request{.url = url() + "/"};
    check(objects::AwsAuthorizer::create({.environment = environment()}).value().authorize(request));
    const auto response = send(request);
    return response && response->ok();
}

Environment MinioServer::environment_for(const std::string& url) {
    return {{"AWS_ENDPOINT_URL", url},
            {"AWS_ACCESS_KEY_ID", minio_user},
            {"AWS_SECRET_ACCESS_KEY", minio_password},
            {"AWS_REGION", "us-east-1"},
            {"AWS_CONFIG_FILE", "/dev/null"},
            {"AWS_SHARED_CREDENTIALS_FILE", "/dev/null"},
            {"AWS_EC2_METADATA_DISABLED", "true"},
            {"no_proxy", "127.0.0.1"}};
}

Environment MinioServer::environment(const std::string& via) const {
    return environment_for(via.empty() ? url() : via);
}

http::Response MinioServer::request(const std::string& method, const std::string& path, http::Headers headers,
                                    std::string_view body) const {
    http::Request request{.method = method, .url = url() + path, .headers = std::move(headers), .body = body};
    check(objects::AwsAuthorizer::create({.environment = environment()}).value().authorize(request));
    return send(request).value();
}

void MinioServer::make_bucket(const std::string& name) const {
    require_ok(request("PUT", "/" + name));
}

bool AzuriteServer::available() {
    return std::filesystem::exists(azurite_script);
}

std::vector<std::string> AzuriteServer::command() const {
    return {fmt::format("AZURITE_ACCOUNTS={}:{}", account, key),
            "node",
            azurite_script,
            "--disableTelemetry",
            "--silent",
            "--blobHost",
            "127.0.0.1",
            "--blobPort",
            std::to_string(port()),
            "--location",
            folder().path()};
}

bool AzuriteServer::is_ready() const {
    http::Request request{.url = fmt::format("{}/{}?comp=list", url(), account),
                          .headers = {{"x-ms-version", "2021-12-02"}}};
    check(objects::AzureAuthorizer::create({.environment = environment()}).value().authorize(request));
    const auto response = send(request);
    return response && response->ok();
}

Environment AzuriteServer::environment_for(const std::string& url) {
    return {{"AZURE_STORAGE_CONNECTION_STRING",
             fmt::format("DefaultEndpointsProtocol=http;AccountName={0};AccountKey={1};BlobEndpoint={2}/{0};",
                         account, key, url)},
            {"AWS_EC2_METADATA_DISABLED", "true"},
            {"no_proxy", "127.0.0.1"}};
}

Environment AzuriteServer::environment(const std::string& via) const {
    return environment_for(via.empty() ? url() : via);
}

http::Response AzuriteServer::request(const std::string& method, const std::string& path,
                                      http::Headers headers, std::string_view body) const {
    http::Request request{.method = method,
                          .url = fmt::format("{}/{}{}", url(), account, path),
                          .headers = std::move(headers),
                          .body = body};
    request.headers.push_back({"x-ms-version", "2021-12-02"});
    check(objects::AzureAuthorizer::create({.environment = environment()}).value().authorize(request));
    return send(request).value();
}

void AzuriteServer::make_bucket(const std::string& name) const {
    require_ok(request("PUT", "/" + name + "?restype=container"));
}

}  // namespace holdfast::testing
