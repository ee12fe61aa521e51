#pragma once

#include "objects/cloud/store.hpp"
#include "objects/s3/service.hpp"

namespace holdfast::objects {

inline constexpr const char* s3_crc64_header = "x-amz-checksum-crc64nvme";

/// The ETag if it looks like an MD5, or else nothing.
[[nodiscard]] std::string md5_in_etag(const std::string& etag);
[[nodiscard]] bool is_archive_class(std::string_view storage_class);
/// Whether a listing's keys are percent-encoded. Finding out takes as long as going through its entries.
[[nodiscard]] bool encodes_keys(const Document& listing);
[[nodiscard]] std::string key_in(pugi::xml_node entry, bool encoded);
[[nodiscard]] Result<Object> listed_object(pugi::xml_node entry, bool encoded);

class S3Store final : public CloudStore {
public:
    S3Store(Clients clients, CloudRoot root, AwsAuthorizer authorizer, const Clock& clock)
        : service_(std::move(clients), std::move(root), std::move(authorizer), clock) {}

    // In store.cpp.
    std::string identity() const override;
    Capabilities capabilities() const override;
    Result<> check_key(std::string_view key) const override;
    Result<std::string> presign(const Object& object, Duration validity) override;

    // In listing.cpp.
    Result<Page> list(const ListRequest& request, const Control& control) override;

    // In uploads.cpp.
    Result<Upload> begin(const Write& write, std::uint64_t chunk_bytes, const Control& control) override;
    Result<Chunk> put_chunk(const Write& write, const Upload& upload, std::uint32_t index,
                            const Payload& payload, const Control& control) override;
    Result<std::vector<std::uint32_t>> missing(const Write& write, const Upload& upload,
                                               std::span<const Chunk> recorded,
                                               const Control& control) override;
    Result<> abort(const std::string& key, const Upload& upload, const Control& control) override;
    Result<> abort_orphans(const Write& write, std::span<const WallTime> begun, const Upload& keep,
                           const Control& control) override;

private:
    enum class Crc64Support { unknown, present, absent };

    Service& service() override { return service_; }
    http::Headers describing_headers() const override { return {{"x-amz-checksum-mode", "ENABLED"}}; }
    void describe(Object& object, const Reply& reply) const override;
    Proof proof_of(const Reply& reply) const override;
    Result<Written> put_once(const Write& write, const Payload& payload, const Control& control) override;
    Result<Written> commit_once(const Write& write, const Upload& upload, std::span<const Chunk> chunks,
                                std::uint64_t crc64, const Control& control) override;

    /// The headers that give a new object its attributes.
    [[nodiscard]] static http::Headers headers_of(const Write& write);
    /// Sends `call` with the headers that ask for CRC-64, unless the server is known to lack it. If the
    /// server refuses them, it is sent without. The reply has the first of them only if the server heeded it.
    [[nodiscard]] Result<Reply> offer_crc64(Call call, const http::Headers& offer, Crc64Support support,
                                            const Control& control);
    /// One page of an upload's parts.
    [[nodiscard]] Result<Document> list_parts(const std::string& key, const Upload& upload,
                                              std::string_view query, const Control& control);
    /// One page as the server gives it. `from` is the part of the query that says where.
    [[nodiscard]] Result<Page> list_page(const std::string& from, std::uint32_t limit,
                                         const Control& control);

    S3Service service_;
    std::atomic<Crc64Support> crc64_support_ = Crc64Support::unknown;
};

}  // namespace holdfast::objects
