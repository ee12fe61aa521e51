#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <holdfast/core/result.hpp>
#include <holdfast/objects/fault.hpp>
#include <holdfast/objects/object.hpp>

namespace holdfast::objects {

struct Capabilities {
    /// For every chunk but the last.
    std::uint64_t min_chunk_bytes = 1;
    /// For `put` too.
    std::uint64_t max_chunk_bytes = 0;
    std::uint32_t max_chunks = 0;
    /// Whether a listing says all that `stat` does.
    bool lists_attributes = false;
    bool presigns = false;
    /// Whether it has `fetch_chunk`.
    bool fetches = false;
    /// Whether it is a file system, where a name is either a file's or a folder's.
    bool on_disk = false;
};

/// What the caller of one operation controls.
struct Control {
    std::stop_token stop{};
    /// Told of an object's bytes as they move, at most 1 MiB at a time. It may wait, to limit the rate. Its
    /// error ends the call.
    std::function<Result<>(std::size_t bytes)> on_bytes{};
};

struct ListRequest {
    /// Empty, or an earlier page's `next`, from any process.
    std::string position{};
    /// Keys up to and including this one are left out.
    std::string after{};
    /// From 1 to 1,000.
    std::uint32_t limit = 1000;
};

struct Page {
    /// May be empty although more follow.
    std::vector<Object> objects{};
    /// Where the listing goes on, unless this is its end. It may hold any bytes.
    std::optional<std::string> next{};
};

struct Reading {
    /// Of the bytes that were read, taken as they arrived.
    std::uint64_t crc64 = 0;
    /// After a read of a whole object, all that `stat` would say. Otherwise the object that was given.
    Object object{};
};

/// Bytes to write, with the checksum that the store is to hold them to.
struct Payload {
    std::uint64_t size = 0;
    std::uint64_t crc64 = 0;
    /// All of them, not copied. A chunk that is aligned to 4 KiB reaches a disk without the page cache.
    std::string_view bytes{};
    /// In place of `bytes`, for more than fits in memory: at least one byte from `offset` on, valid until
    /// the next call. They are asked for in order, perhaps more than once.
    std::function<Result<std::string_view>(std::uint64_t offset)> piece{};
};

/// An object that is to be. All calls for one upload must be given the same.
struct Write {
    /// If it ends in `/` and the size is zero, `put` makes a folder or its marker.
    std::string key{};
    std::uint64_t size = 0;
    /// Names the source and its version, in up to 64 letters and digits.
    std::string stamp{};
    /// The version that it replaces. Without one, the key must be free.
    std::optional<std::string> replaces{};
    Attributes attributes{};
    /// S3's storage class or Azure's tier; empty for the default.
    std::string storage_class{};
};

/// Record it before the first chunk. Any process may go on with it.
struct Upload {
    /// ASCII, and no secret.
    std::string id{};
    std::uint64_t chunk_bytes = 0;
};

/// The receipt for a staged chunk, which starts at `index * chunk_bytes`.
struct Chunk {
    std::uint32_t index = 0;
    std::uint64_t crc64 = 0;
    /// ASCII, and short.
    std::string tag{};

    bool operator==(const Chunk&) const = default;
};

/// How the destination vouched for the bytes, from weakest to strongest.
enum class Proof {
    fetched,       ///< The server read chunks from the source itself, and said what their CRC-64 was.
    synced,        ///< A file system, which has no checksum, took them and synced them.
    chunk_md5,     ///< The server checked each request's MD5.
    chunk_crc64,   ///< The server checked each chunk's CRC-64, and the commit named the chunks by it.
    object_crc64,  ///< The server checked the CRC-64 of the whole object.
};

[[nodiscard]] std::string_view to_string(Proof proof);

struct Written {
    std::string version{};
    /// Of the whole object.
    std::uint64_t crc64 = 0;
    Proof proof = Proof::synced;
};

/// The CRC-64/NVME of an object of `size` bytes, from all of its chunks in order.
[[nodiscard]] std::uint64_t combined_crc64(std::span<const Chunk> chunks, std::uint64_t chunk_bytes,
                                           std::uint64_t size);

/// The objects below one root: a folder, or a prefix in a bucket or container. Thread-safe.
///
/// A call is one try, and `fault_of` classifies its error. Every call is safe to repeat, though `begin` then
/// leaves an orphan. No call follows a symlink below the root, and none deletes an object.
class ObjectStore {
public:
    ObjectStore() = default;
    ObjectStore(const ObjectStore&) = delete;
    ObjectStore& operator=(const ObjectStore&) = delete;
    virtual ~ObjectStore() = default;

    /// The resolved endpoint and root, or host and absolute path. It ends in `/`, and holds no secret.
    [[nodiscard]] virtual std::string identity() const = 0;
    [[nodiscard]] virtual Capabilities capabilities() const = 0;
    /// `unsafe_name` if the key cannot be written here, as far as its text shows. It does no I/O.
    [[nodiscard]] virtual Result<> check_key(std::string_view key) const = 0;

    /// The next objects in the order of their keys' bytes. A missing root folder is `vanished`, as is a
    /// prefix with no key at all; a missing bucket is `permanent`. Folders on disk and unfinished uploads are
    /// not listed.
    ///
    /// Between pages, Azure's order differs for characters past U+FFFF, and in accounts with a hierarchical
    /// namespace. So only `lost_race` or `stat` proves that a key is taken or free.
    [[nodiscard]] virtual Result<Page> list(const ListRequest& request, const Control& control) = 0;
    [[nodiscard]] virtual Result<std::optional<Object>> stat(const std::string& key,
                                                             const Control& control) = 0;
    /// Fills `buffer` from `offset` of that very version, or else fails. Of `object` it needs the key, size
    /// and version. The range must lie within it.
    [[nodiscard]] virtual Result<Reading> read(const Object& object, std::uint64_t offset,
                                               std::span<char> buffer, const Control& control) = 0;

    /// Writes an object at once: atomically, durably, and only if `write.replaces` still holds. It also
    /// succeeds if the key already `holds` it.
    [[nodiscard]] Result<Written> put(const Write& write, const Payload& payload, const Control& control);

    [[nodiscard]] virtual Result<Upload> begin(const Write& write, std::uint64_t chunk_bytes,
                                               const Control& control) = 0;
    /// Stages a chunk durably, out of readers' sight. Chunks may come in any order, and at the same time.
    [[nodiscard]] virtual Result<Chunk> put_chunk(const Write& write, const Upload& upload,
                                                  std::uint32_t index, const Payload& payload,
                                                  const Control& control) = 0;
    /// The indexes of those `recorded` that the store does not really hold. Costly: it is for a resume, and
    /// for after `chunks_gone`.
    [[nodiscard]] virtual Result<std::vector<std::uint32_t>> missing(const Write& write, const Upload& upload,
                                                                     std::span<const Chunk> recorded,
                                                                     const Control& control) = 0;
    /// Makes the object appear, as `put` does, from all of its chunks in order. After `lost_race`, abort.
    [[nodiscard]] Result<Written> commit(const Write& write, const Upload& upload,
                                         std::span<const Chunk> chunks, const Control& control);
    /// Frees what is staged, if anything is. Azure's blocks are left to expire.
    [[nodiscard]] virtual Result<> abort(const std::string& key, const Upload& upload,
                                         const Control& control) = 0;
    /// Frees what was left by calls of `begin` whose results were never recorded, given when each was made by
    /// the caller's clock: uploads to this key that hold no chunk and were begun within a minute from one.
    /// `keep` is spared. So are all, if S3 has more of them than there were calls.
    [[nodiscard]] virtual Result<> abort_orphans(const Write& write, std::span<const WallTime> begun,
                                                 const Upload& keep, const Control& control) = 0;

    /// Whether the key holds this write, by its stamp, size and checksum. A file is read to find out.
    [[nodiscard]] virtual Result<std::optional<Written>> holds(const Write& write, std::uint64_t crc64,
                                                               const Control& control) = 0;

    /// A URL from which anyone can read the object for a while. It is a secret.
    [[nodiscard]] virtual Result<std::string> presign(const Object& object, Duration validity);
    /// As `put_chunk`, but the store itself reads the chunk from `url`, pinned to `source.version`. After a
    /// `permanent` error, stream the chunk instead; one upload may have both kinds.
    [[nodiscard]] virtual Result<Chunk> fetch_chunk(const Write& write, const Upload& upload,
                                                    std::uint32_t index, const Object& source,
                                                    const std::string& url, const Control& control);

private:
    [[nodiscard]] virtual Result<Written> put_once(const Write& write, const Payload& payload,
                                                   const Control& control) = 0;
    [[nodiscard]] virtual Result<Written> commit_once(const Write& write, const Upload& upload,
                                                      std::span<const Chunk> chunks, std::uint64_t crc64,
                                                      const Control& control) = 0;
    [[nodiscard]] Result<Written> unless_repeated(Result<Written> result, const Write& write,
                                                  std::uint64_t crc64, const Control& control);
};

}  // namespace holdfast::objects
