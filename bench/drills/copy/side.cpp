#include "bench/drills/copy/side.hpp"

#include <fmt/core.h>
#include <pugixml.hpp>

#include <holdfast/objects/crc64.hpp>

#include "core/text.hpp"
#include "objects/credentials/token_service.hpp"
#include "support/eventually.hpp"

namespace holdfast::bench::copy {
namespace {

std::string successful(http::Response response) {
    require(response.ok(), fmt::format("the drill's own request got {}: {:.300}", response.status,
                                       response.ok() ? "" : response.body));
    return std::move(response.body);
}

}  // namespace

void require(bool holds, const std::string& complaint) {
    if (!holds) {
        throw std::runtime_error(complaint);
    }
}

Proxy::Proxy(const std::string& upstream)
    : process_({HOLDFAST_BINARY_DIR "/bin/holdfast", "chaos", "--upstream", upstream}) {
    require(testing::eventually([&] { return process_.out().find("admin API") != std::string::npos; }),
            "the proxy did not start");
    const std::string said = process_.out();
    const auto start = said.find("http://");
    url_ = said.substr(start, said.find('\n') - start);
}

std::string Proxy::ask(const char* method, const std::string& query) const {
    return successful(client_.send({.method = method, .url = url_ + "/mock-admin/chaos?" + query}).value());
}

void Proxy::add(const std::string& fault) const {
    ask("POST", fault);
}

void Proxy::clear() const {
    ask("DELETE");
}

ops::ChaosStats Proxy::stats() const {
    const auto fields = objects::credentials::fields_of(ask("GET"));
    const auto number = [&](const char* name) { return parse_number<std::uint64_t>(fields[name]).value(); };
    return {number("requests"), number("faults"), number("requestBytes"), number("replyBytes")};
}

Side::Side(testing::ObjectServer* server) : server_(server) {
    static int made = 0;
    if (is_cloud()) {
        bucket_ = fmt::format("drill{}", ++made);
        server_->make_bucket(bucket_);
        proxy_.emplace(server_->url());
    }
}

Side::~Side() {
    // The whole drill would otherwise keep tens of gigabytes.
    try {
        for (const std::string& key : is_cloud() ? keys() : std::vector<std::string>()) {
            server_->request("DELETE", path(key));
        }
    } catch (const std::exception& error) {
        fmt::print(stderr, "cannot empty {}: {}\n", bucket_, error.what());
    }
}

std::string Side::endpoint() const {
    return is_s3() ? proxy_->url() : proxy_->url() + "/" + testing::AzuriteServer::account;
}

std::string Side::location(const std::string& key) const {
    return is_cloud() ? server_->scheme() + bucket_ + "/" + key : folder_ / key;
}

void Side::put(const std::string& key, std::string_view bytes) const {
    if (!is_cloud()) {
        folder_.write(key, bytes);
        return;
    }
    const http::Header header =
        is_s3() ? http::Header{"x-amz-checksum-crc64nvme", objects::crc64_to_s3(objects::crc64(bytes))}
                : http::Header{"x-ms-blob-type", "BlockBlob"};
    successful(
        server_->request("PUT", path(key), {header, {"Content-Type", "application/octet-stream"}}, bytes));
}

void Side::put_a_day_ahead(const std::string& key, std::string_view bytes) const {
    const std::string time =
        objects::credentials::format_utc("%Y-%m-%dT%H:%M:%S", Clock::system().wall() + std::chrono::days{1});
    successful(server_->request("PUT", path(key),
                                {{"X-Minio-Source-Mtime", time + "Z"}, {"x-amz-meta-mtime", "1"}}, bytes));
    require(listed("/" + bucket_ + "?list-type=2&prefix=" + key, "LastModified").at(0).starts_with(time),
            "MinIO did not take the time");
}

bool Side::has(const std::string& key) const {
    return is_cloud() ? server_->request("HEAD", path(key)).ok() : folder_.has(key);
}

bool Side::holds(const std::string& key, std::string_view bytes) const {
    if (!is_cloud()) {
        return folder_.has(key) && folder_.read(key) == bytes;
    }
    const http::Response head = server_->request("HEAD", path(key));
    bool same =
        head.ok() && http::find_header(head.headers, "Content-Length") == std::to_string(bytes.size());
    constexpr std::size_t step = std::size_t{15} << 20;
    for (std::size_t start = 0; same && start < bytes.size(); start += step) {
        const std::string_view piece = bytes.substr(start, step);
        const http::Header range{"Range", fmt::format("bytes={}-{}", start, start + piece.size() - 1)};
        same = successful(server_->request("GET", path(key), {range})) == piece;
    }
    return same;
}

std::vector<std::string> Side::listed(const std::string& target, const char* name) const {
    const std::string body = successful(server_->request("GET", target));
    pugi::xml_document document;
    require(document.load_string(body.c_str()), "a listing is not XML");
    std::vector<std::string> texts;
    for (const pugi::xpath_node& found : document.select_nodes(fmt::format("//{}", name).c_str())) {
        texts.emplace_back(found.node().child_value());
    }
    return texts;
}

std::vector<std::string> Side::keys() const {
    return is_s3() ? listed("/" + bucket_ + "?list-type=2", "Key")
                   : listed("/" + bucket_ + "?restype=container&comp=list", "Blob/Name");
}

std::vector<std::string> Side::uploads() const {
    return is_s3() ? listed("/" + bucket_ + "?uploads=", "Upload/UploadId") : std::vector<std::string>();
}

std::vector<std::filesystem::path> Side::files() const {
    return {std::filesystem::recursive_directory_iterator(folder_.path()), {}};
}

std::size_t Side::count_entries() const {
    return is_cloud() ? keys().size() + uploads().size() : files().size();
}

std::size_t Side::count_staged(const std::string& key) const {
    if (!is_s3()) {
        return listed(path(key) + "?comp=blocklist&blocklisttype=uncommitted", "Block").size();
    }
    return listed(path(key) + "?uploadId=" + uploads().at(0), "Part").size();
}

void Side::drop_staged(const std::string& key) const {
    if (!is_cloud()) {
        require(!files().empty(), "there is no temporary file to drop");
        std::filesystem::remove_all(files().front());
    } else if (is_s3()) {
        successful(server_->request("DELETE", path(key) + "?uploadId=" + uploads().at(0)));
    } else {
        // Azurite expires nothing, but a commit drops the blocks that it leaves out.
        require(count_staged(key) > 0, "there is no block to drop");
        successful(server_->request("PUT", path(key) + "?comp=blocklist",
                                    {{"Content-Type", "application/xml"}}, "<BlockList></BlockList>"));
        require(count_staged(key) == 0, "the blocks were not dropped");
        successful(server_->request("DELETE", path(key)));
    }
}

std::string Side::reads(const std::string& key) const {
    return "method=GET&match=" + path(key);
}

std::string Side::chunks() const {
    return is_s3() ? "method=PUT&match=partNumber" : "method=PUT&match=blockid";
}

std::string Side::commits() const {
    return is_s3() ? "method=POST&match=uploadId" : "method=PUT&match=blocklist";
}

}  // namespace holdfast::bench::copy
