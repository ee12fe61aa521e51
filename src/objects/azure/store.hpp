#pragma once

#include "objects/azure/service.hpp"
#include "objects/cloud/store.hpp"

namespace holdfast::objects {

inline constexpr const char* azure_crc64_header = "x-ms-content-crc64";

[[nodiscard]] Result<Object> listed_blob(pugi::xml_node blob);

class AzureStore final : public CloudStore {
public:
    AzureStore(Clients clients, CloudRoot root, AzureAuthorizer authorizer, const Clock& clock)
        : service_(std::move(clients), std::move(root), std::move(authorizer), clock) {}

    // In store.cpp.
    std::string identity() const override;
    Capabilities capabilities() const override;
    Result<> check_key(std::string_view key) const override;
    Result<Page> list(const ListRequest& request, const Control& control) override;
    Result<std::string> presign(const Object& object, Duration validity) override;

    // In blocks.cpp.
    Result<Upload> begin(const Write& write, std::uint64_t chunk_bytes, const Control& control) override;
    Result<Chunk> put_chunk(const Write& write, const Upload& upload, std::uint32_t index,
                            const Payload& payload, const Control& control) override;
    Result<Chunk> fetch_chunk(const Write& write, const Upload& upload, std::uint32_t index,
                              const Object& source, const std::string& url, const Control& control) override;
    Result<std::vector<std::uint32_t>> missing(const Write& write, const Upload& upload,
                                               std::span<const Chunk> recorded,
                                               const Control& control) override;
    Result<> abort(const std::string& key, const Upload& upload, const Control& control) override;
    Result<> abort_orphans(const Write& write, std::span<const WallTime> begun, const Upload& keep,
                           const Control& control) override;

private:
    Service& service() override { return service_; }
    void describe(Object& object, const Reply& reply) const override;
    Proof proof_of(const Reply& reply) const override;
    Result<Written> put_once(const Write& write, const Payload& payload, const Control& control) override;
    Result<Written> commit_once(const Write& write, const Upload& upload, std::span<const Chunk> chunks,
                                std::uint64_t crc64, const Control& control) override;

    /// The headers that give a new blob its attributes and its condition. Azure keeps no CRC-64 of a blob, so
    /// that goes into the metadata, with how it was checked.
    [[nodiscard]] http::Headers headers_of(const Write& write, std::uint64_t crc64, Proof proof) const;
    /// Sends a payload with its CRC-64, or with its MD5 to a server that lacks that. `make` is told which.
    [[nodiscard]] Result<std::pair<Reply, Proof>> send_checked(const std::function<Call(bool by_crc64)>& make,
                                                               const Control& control);
    /// The blob's blocks of a kind, as ids and sizes.
    [[nodiscard]] Result<std::map<std::string, std::uint64_t>> list_blocks(const std::string& key,
                                                                           std::string_view kind,
                                                                           const Control& control);

    AzureService service_;
    std::atomic<bool> lacks_crc64_ = false;
};

}  // namespace holdfast::objects
