#pragma once

#include <array>

#include "objects/cloud/service.hpp"

namespace holdfast::objects {

inline constexpr std::array<const char*, 5> content_headers{
    "Cache-Control", "Content-Disposition", "Content-Encoding", "Content-Language", "Content-Type"};

/// Without an underscore, as some proxies drop the headers that have one.
inline constexpr const char* stamp_metadata = "holdfaststamp";
inline constexpr const char* crc64_metadata = "holdfastcrc64";
/// How Azure marks a folder.
inline constexpr const char* folder_metadata = "hdi_isfolder";

/// Moves what Holdfast itself keeps in an object's metadata to its members, and recognizes a folder marker.
void interpret_metadata(Object& object);

/// The write's content headers, each name after `prefix`. A missing type is guessed from the key.
[[nodiscard]] http::Headers content_headers_of(const Write& write, std::string_view prefix);
/// The write's metadata, its stamp, and its time as `spell` writes it.
[[nodiscard]] std::map<std::string, std::string> metadata_of(const Write& write,
                                                             std::string (*spell)(FileTime));
[[nodiscard]] http::Header condition_of(const Write& write);

/// The version that a reply names. Without one, the reply is not the service's own, which is `transient`.
[[nodiscard]] Result<std::string> version_in(const http::Headers& headers);

/// Reading, which is the same on S3 and Azure.
class CloudStore : public ObjectStore {
public:
    Result<std::optional<Object>> stat(const std::string& key, const Control& control) final;
    Result<Reading> read(const Object& object, std::uint64_t offset, std::span<char> buffer,
                         const Control& control) final;
    Result<std::optional<Written>> holds(const Write& write, std::uint64_t crc64,
                                         const Control& control) final;

protected:
    /// Turns a page as the server gave it, with the bucket's keys, into the one that was asked for.
    [[nodiscard]] Result<Page> as_requested(Page page, const ListRequest& request);

private:
    [[nodiscard]] virtual Service& service() = 0;
    /// The headers that ask for all that is known of an object.
    [[nodiscard]] virtual http::Headers describing_headers() const { return {}; }
    /// Fills in what the service's own headers say.
    virtual void describe(Object& object, const Reply& reply) const = 0;
    /// How the object that this reply describes was checked when Holdfast wrote it.
    [[nodiscard]] virtual Proof proof_of(const Reply& reply) const = 0;

    [[nodiscard]] Result<std::optional<Reply>> head(const std::string& key, const Control& control);
    [[nodiscard]] Result<Object> object_of(const std::string& key, const Reply& reply,
                                           std::optional<std::uint64_t> size = {}) const;
};

}  // namespace holdfast::objects
