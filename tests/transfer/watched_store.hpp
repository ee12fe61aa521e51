#pragma once

#include <holdfast/objects/crc64.hpp>
#include <holdfast/objects/store.hpp>

#include "core/mutex.hpp"
#include "core/try.hpp"

namespace holdfast::testing {

struct StoreCall {
    std::string name{};
    std::string key{};
    /// A read's offset, or a chunk's index.
    std::uint64_t at = 0;
    /// What a read has filled.
    std::span<char> bytes{};
};

/// A real store, whose calls a test counts, fails or follows with mischief.
class WatchedStore final : public objects::ObjectStore {
public:
    using Hook = std::function<Result<>(const StoreCall&)>;
    using Control = objects::Control;
    using Write = objects::Write;
    using Upload = objects::Upload;
    using Chunk = objects::Chunk;
    using Object = objects::Object;

    explicit WatchedStore(std::shared_ptr<ObjectStore> real)
        : can(real->capabilities()), real_(std::move(real)) {}

    /// An error from `before` takes the call's place; one from `after` takes its answer's.
    Hook before;
    Hook after;
    /// Changes what is said of each object.
    std::function<void(Object&)> disguise = [](Object& /*object*/) {};
    objects::Capabilities can;
    std::uint32_t page_size = 1000;
    /// Where `fetch_chunk` reads.
    ObjectStore* fetches_from = nullptr;

    [[nodiscard]] std::size_t count(const std::string& name) {
        const Lock lock(mutex_);
        return counts_[name];
    }

    std::string identity() const override { return real_->identity(); }
    objects::Capabilities capabilities() const override { return can; }
    Result<> check_key(std::string_view key) const override { return real_->check_key(key); }

    Result<objects::Page> list(const objects::ListRequest& request, const Control& control) override {
        auto page = HOLDFAST_TRY(watch({request.limit == 1 ? "probe" : "list", request.position}, [&] {
            return real_->list({request.position, request.after, std::min(request.limit, page_size)},
                               control);
        }));
        std::ranges::for_each(page.objects, disguise);
        return page;
    }
    Result<std::optional<Object>> stat(const std::string& key, const Control& control) override {
        auto object = HOLDFAST_TRY(watch({"stat", key}, [&] { return real_->stat(key, control); }));
        if (object) {
            disguise(*object);
        }
        return object;
    }
    Result<objects::Reading> read(const Object& object, std::uint64_t offset, std::span<char> buffer,
                                  const Control& control) override {
        auto reading = HOLDFAST_TRY(watch({"read", object.key, offset, buffer},
                                          [&] { return real_->read(object, offset, buffer, control); }));
        disguise(reading.object);
        reading.crc64 = objects::crc64({buffer.data(), buffer.size()});
        return reading;
    }
    Result<Upload> begin(const Write& write, std::uint64_t chunk_bytes, const Control& control) override {
        return watch({"begin", write.key}, [&] { return real_->begin(write, chunk_bytes, control); });
    }
    Result<Chunk> put_chunk(const Write& write, const Upload& upload, std::uint32_t index,
                            const objects::Payload& payload, const Control& control) override {
        return watch({"put_chunk", write.key, index},
                     [&] { return real_->put_chunk(write, upload, index, payload, control); });
    }
    Result<std::vector<std::uint32_t>> missing(const Write& write, const Upload& upload,
                                               std::span<const Chunk> recorded,
                                               const Control& control) override {
        return watch({"missing", write.key},
                     [&] { return real_->missing(write, upload, recorded, control); });
    }
    Result<> abort(const std::string& key, const Upload& upload, const Control& control) override {
        return watch({"abort", key}, [&] { return real_->abort(key, upload, control); });
    }
    Result<> abort_orphans(const Write& write, std::span<const WallTime> begun, const Upload& keep,
                           const Control& control) override {
        return watch({"abort_orphans", write.key},
                     [&] { return real_->abort_orphans(write, begun, keep, control); });
    }
    Result<std::optional<objects::Written>> holds(const Write& write, std::uint64_t crc64,
                                                  const Control& control) override {
        return watch({"holds", write.key}, [&] { return real_->holds(write, crc64, control); });
    }
    Result<std::string> presign(const Object& object, Duration /*validity*/) override { return object.key; }
    Result<Chunk> fetch_chunk(const Write& write, const Upload& upload, std::uint32_t index,
                              const Object& source, const std::string& /*url*/,
                              const Control& /*control*/) override {
        return watch({"fetch_chunk", write.key, index}, [&]() -> Result<Chunk> {
            const std::uint64_t offset = index * upload.chunk_bytes;
            std::string bytes(std::min(upload.chunk_bytes, source.size - offset), '\0');
            const std::uint64_t sum = HOLDFAST_TRY(fetches_from->read(source, offset, bytes, {})).crc64;
            return real_->put_chunk(write, upload, index, {bytes.size(), sum, bytes}, {});
        });
    }

private:
    Result<objects::Written> put_once(const Write& write, const objects::Payload& payload,
                                      const Control& control) override {
        return watch({"put", write.key}, [&] { return real_->put(write, payload, control); });
    }
    Result<objects::Written> commit_once(const Write& write, const Upload& upload,
                                         std::span<const Chunk> chunks, std::uint64_t /*crc64*/,
                                         const Control& control) override {
        return watch({"commit", write.key}, [&] { return real_->commit(write, upload, chunks, control); });
    }

    template <class Work>
    auto watch(const StoreCall& call, Work work) -> decltype(work()) {
        {
            const Lock lock(mutex_);
            ++counts_[call.name];
        }
        HOLDFAST_TRY(before ? before(call) : Result<>());
        auto result = work();
        HOLDFAST_TRY(after && result ? after(call) : Result<>());
        return result;
    }

    std::shared_ptr<ObjectStore> real_;
    Mutex mutex_;
    std::map<std::string, std::size_t> counts_ HOLDFAST_GUARDED_BY(mutex_);
};

}  // namespace holdfast::testing
