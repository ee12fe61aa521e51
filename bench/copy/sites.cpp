#include "bench/copy/sites.hpp"

#include <algorithm>
#include <atomic>
#include <fstream>
#include <future>
#include <random>

#include <fmt/core.h>

namespace holdfast::bench {
namespace {

constexpr std::size_t site_piece_bytes = std::size_t{16} << 20;

std::vector<objects::Object> all_objects(objects::ObjectStore& store) {
    std::vector<objects::Object> all;
    for (objects::Page page{.next = ""}; page.next;) {
        page = store.list({.position = *page.next}, {}).value();
        all.insert(all.end(), page.objects.begin(), page.objects.end());
    }
    return all;
}

}  // namespace

Site Sites::generate(const std::string& name, const Layout& layout) const {
    std::mt19937_64 random(layout.size());
    std::vector<std::uint64_t> words;
    for (const auto& [key, bytes] : layout) {
        const std::filesystem::path path = folder_.path() / name / key;
        std::filesystem::create_directories(path.parent_path());
        std::ofstream file(path, std::ios::binary);
        for (std::size_t done = 0; done < bytes; done += site_piece_bytes) {
            const std::size_t size = std::min(site_piece_bytes, bytes - done);
            words.resize((size / sizeof(std::uint64_t)) + 1);
            std::ranges::generate(words, std::ref(random));
            file.write(reinterpret_cast<const char*>(words.data()), static_cast<std::streamsize>(size));
        }
        if (!file.flush()) {
            throw std::runtime_error("cannot write " + path.string());
        }
    }
    return {"disk", name};
}

void Sites::make(const Site& site) {
    if (site.kind == "disk") {
        std::filesystem::create_directory(folder_ / site.name);
        return;
    }
    auto& server = servers_[site.kind];
    if (!server && site.kind == "s3") {
        server = std::make_unique<testing::MinioServer>();
    } else if (!server) {
        server = std::make_unique<testing::AzuriteServer>();
    }
    delay_lines_.try_emplace(site.kind, server->port(), round_trip);
    server->make_bucket(site.name);
}

void Sites::remove(const Site& site) {
    // MinIO would delete in the background, during the next run, so its buckets stay.
    if (site.kind == "disk") {
        std::filesystem::remove_all(folder_ / site.name);
    } else if (site.kind == "az") {
        servers_.at("az")->request("DELETE", "/" + site.name + "?restype=container");
    }
}

std::string Sites::url_of(const Site& site) const {
    return (site.kind == "disk" ? folder_ / site.name : site.kind + "://" + site.name) + "/";
}

std::string Sites::remote_of(const Site& site, std::string_view side) const {
    return site.kind == "disk" ? url_of(site) : fmt::format("{}{}:{}", site.kind, side, site.name);
}

testing::Environment Sites::environment(bool far) const {
    testing::Environment all{{"RCLONE_CONFIG", "/dev/null"}, {"AWS_EC2_METADATA_DISABLED", "true"}};
    for (const auto& [kind, server] : servers_) {
        const std::string url =
            far ? fmt::format("http://127.0.0.1:{}", delay_lines_.at(kind).port()) : server->url();
        all.merge(server->environment(url));
        for (const char* side : {"FROM", "TO"}) {
            if (kind == "s3") {
                const std::string remote = fmt::format("RCLONE_CONFIG_S3{}_", side);
                all.insert({{remote + "TYPE", "s3"},
                            {remote + "PROVIDER", "Minio"},
                            {remote + "ENV_AUTH", "true"},
                            {remote + "ENDPOINT", url},
                            {"S3_ENDPOINT_URL", url}});
            } else {
                using testing::AzuriteServer;
                const std::string remote = fmt::format("RCLONE_CONFIG_AZ{}_", side);
                all.insert({{remote + "TYPE", "azureblob"},
                            {remote + "ACCOUNT", AzuriteServer::account},
                            {remote + "KEY", AzuriteServer::key},
                            {remote + "ENDPOINT", url + "/" + AzuriteServer::account}});
            }
        }
    }
    return all;
}

void Sites::compare(const Site& original, const Site& copy, bool with_bytes) const {
    const objects::LocationOptions options{.access = {.environment = environment()}};
    const auto left = objects::open_location(url_of(original), options).value().store;
    const auto right = objects::open_location(url_of(copy), options).value().store;
    const auto wanted = all_objects(*left);
    const auto found = all_objects(*right);
    if (!std::ranges::equal(
            wanted, found, [](const auto& a, const auto& b) { return a.key == b.key && a.size == b.size; })) {
        throw std::runtime_error(url_of(copy) + " has other keys or sizes than its source");
    }
    std::vector<std::pair<std::size_t, std::uint64_t>> pieces;
    for (std::size_t index = 0; with_bytes && index < wanted.size(); ++index) {
        for (std::uint64_t offset = 0; offset < wanted[index].size; offset += site_piece_bytes) {
            pieces.emplace_back(index, offset);
        }
    }
    std::atomic<std::size_t> next = 0;
    const auto compare_pieces = [&] {
        std::string ours;
        std::string theirs;
        for (std::size_t piece = next++; piece < pieces.size(); piece = next++) {
            const auto [index, offset] = pieces[piece];
            ours.resize(std::min(site_piece_bytes, wanted[index].size - offset));
            theirs.resize(ours.size());
            left->read(wanted[index], offset, ours, {}).value();
            right->read(found[index], offset, theirs, {}).value();
            if (ours != theirs) {
                throw std::runtime_error(url_of(copy) + found[index].key +
                                         " has other bytes than its source");
            }
        }
    };
    auto helper = std::async(std::launch::async, compare_pieces);
    compare_pieces();
    helper.get();
}

double Sites::server_cpu_seconds() const {
    std::chrono::duration<double> used{};
    for (const auto& [kind, server] : servers_) {
        used += testing::process_cpu_time(server->pid());
    }
    return used.count();
}

}  // namespace holdfast::bench
