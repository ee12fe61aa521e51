// Memory and the store's size as the keys grow. MinIO would take hours to be given a million, so a mock plays
// S3.

#include <atomic>

#include <fmt/core.h>

#include "bench/drills/copy/rows.hpp"
#include "core/text.hpp"

namespace holdfast::bench::copy {
namespace {

constexpr std::size_t missing_one_in = 10;

/// The bucket "from" has `count` equal objects, and "to" has all but every tenth.
class ManyKeys {
public:
    explicit ManyKeys(std::size_t count) : written_(count) {}

    http::Response answer(const http::Incoming& request) {
        const std::string_view path = request.path();
        if (request.query("list-type")) {
            return list(request, path.starts_with("/to"));
        }
        http::Response reply{
            .headers = {{"ETag", etag_}, {"Last-Modified", "Thu, 01 Jan 2026 00:00:00 GMT"}}};
        if (path.starts_with("/from/")) {
            reply.body = body_;
        } else if (request.method == "PUT" && request.body == body_) {
            written_.at(number_in(path)) = true;
            const char* checksum = "x-amz-checksum-crc64nvme";
            reply.headers.push_back(
                {checksum, std::string(http::find_header(request.headers, checksum).value_or(""))});
        } else {
            reply.status = 404;
        }
        return reply;
    }

    [[nodiscard]] bool got_exactly_the_missing() const {
        std::size_t number = 0;
        return std::ranges::all_of(written_,
                                   [&](bool written) { return written == (number++ % missing_one_in == 0); });
    }

private:
    static std::size_t number_in(std::string_view key) {
        return parse_number<std::size_t>(key.substr(key.rfind('-') + 1)).value();
    }

    http::Response list(const http::Incoming& request, bool has_gaps) const {
        const auto token = request.query("continuation-token");
        const auto after = token ? token : request.query("start-after");
        const std::size_t first = after ? number_in(*after) + 1 : 0;
        const std::size_t end =
            std::min(first + std::stoul(request.query("max-keys").value_or("1000")), written_.size());
        std::string page = fmt::format(
            "<ListBucketResult><IsTruncated>{}</IsTruncated><NextContinuationToken>key-{}</"
            "NextContinuationToken>",
            end < written_.size(), end - 1);
        for (std::size_t number = first; number < end; ++number) {
            if (!has_gaps || number % missing_one_in != 0) {
                page += fmt::format(
                    "<Contents><Key>key-{:07}</Key><Size>{}</Size><ETag>{}</ETag>"
                    "<LastModified>2026-01-01T00:00:00Z</LastModified></Contents>",
                    number, body_.size(), etag_);
            }
        }
        return {.body = page + "</ListBucketResult>"};
    }

    std::string body_ = noise(100);
    std::string etag_ = '"' + objects::md5_hex(body_) + '"';
    std::vector<std::atomic<bool>> written_;
};

/// The peaks, in MiB.
struct Footprint {
    double memory;
    double store;
};

Footprint copy_many(std::size_t count) {
    ManyKeys keys(count);
    const auto server =
        http::Server::start({}, http::buffered([&](const auto& request) { return keys.answer(request); }))
            .value();
    const testing::TempFolder folder;
    const std::string program = HOLDFAST_BINARY_DIR "/bin/holdfast";
    testing::Process copy({program, "copy", "s3://from/", "s3://to/", "--store", folder / "store.db"},
                          {.environment = testing::MinioServer::environment_for(server.url())});
    const auto size_of = [&](const char* name) {
        std::error_code missing;
        const std::uintmax_t size = std::filesystem::file_size(folder / name, missing);
        return missing ? 0 : size;
    };
    std::uintmax_t store = 0;
    const double memory =
        peak_memory(copy, [&] { store = std::max(store, size_of("store.db") + size_of("store.db-wal")); });
    finish(copy);
    require(keys.got_exactly_the_missing(), "it did not write exactly the keys that were missing");
    return {memory, in_mebibytes(store)};
}

std::string flat_with_many_keys(Scene& /*scene*/) {
    const std::size_t count = scaled(1'000'000);
    const Footprint few = copy_many(count / 5);
    const Footprint many = copy_many(count);
    std::string figures = fmt::format(
        "{} and {} keys: {:.0f} and {:.0f} MiB of memory (under 128), {:.1f} and {:.1f} MiB of store",
        count / 5, count, few.memory, many.memory, few.store, many.store);
    require(many.memory < 128 && many.memory < few.memory + 16 && many.store < few.store + 8,
            "not flat: " + figures);
    return figures;
}

}  // namespace

std::vector<Row> many_key_rows() {
    return {{"a million keys, a tenth of them to copy", "mock>mock", flat_with_many_keys}};
}

}  // namespace holdfast::bench::copy
