#pragma once

#include <holdfast/objects/crc64.hpp>

#include "support/expect.hpp"
#include "support/object_servers.hpp"

namespace holdfast::testing {

using namespace objects;
using namespace std::chrono_literals;

template <class T>
::testing::AssertionResult fails_as(const Result<T>& result, Fault fault) {
    if (result) {
        return ::testing::AssertionFailure() << "it succeeded";
    }
    if (fault_of(result.error()) != fault) {
        return ::testing::AssertionFailure()
               << "it failed with fault " << static_cast<int>(fault_of(result.error())) << ": "
               << result.error().message;
    }
    return ::testing::AssertionSuccess();
}

/// `bytes` must outlive it.
inline Payload payload_of(std::string_view bytes) {
    return {.size = bytes.size(), .crc64 = crc64(bytes), .bytes = bytes};
}

inline Result<Written> put_text(ObjectStore& store, std::string key, std::string_view bytes,
                                std::optional<std::string> replaces = {}) {
    return store.put({.key = std::move(key),
                      .size = bytes.size(),
                      .stamp = md5_hex(bytes),
                      .replaces = std::move(replaces)},
                     payload_of(bytes), {});
}

inline Object stat_of(ObjectStore& store, const std::string& key) {
    return store.stat(key, {}).value().value();
}

inline std::string bytes_of(ObjectStore& store, const std::string& key) {
    const Object object = stat_of(store, key);
    std::string bytes(object.size, '\0');
    store.read(object, 0, bytes, {}).value();
    return bytes;
}

inline std::vector<std::string> keys_of(ObjectStore& store, ListRequest request = {}) {
    std::vector<std::string> keys;
    for (;;) {
        const Page page = store.list(request, {}).value();
        for (const Object& object : page.objects) {
            keys.push_back(object.key);
        }
        if (!page.next) {
            return keys;
        }
        request.position = *page.next;
    }
}

/// An object of two chunks, the first as small as the store allows.
struct TwoChunks {
    TwoChunks(ObjectStore& its_store, std::string key, char fill)
        : store(its_store),
          first(std::max<std::size_t>(store.capabilities().min_chunk_bytes, 5000), fill),
          second(100, static_cast<char>(fill + 1)),
          write{.key = std::move(key), .size = first.size() + second.size(), .stamp = std::string(8, fill)},
          upload(store.begin(write, first.size(), {}).value()) {}

    [[nodiscard]] Result<Chunk> send(std::uint32_t index) const {
        return store.put_chunk(write, upload, index, payload_of(index == 0 ? first : second), {});
    }

    /// The last one first.
    void stage() {
        const Chunk last = send(1).value();
        chunks = {send(0).value(), last};
    }

    [[nodiscard]] Result<Written> commit() const { return store.commit(write, upload, chunks, {}); }
    [[nodiscard]] bool arrived() const { return bytes_of(store, write.key) == first + second; }

    ObjectStore& store;
    std::string first;
    std::string second;
    Write write;
    Upload upload;
    std::vector<Chunk> chunks;
};

}  // namespace holdfast::testing
