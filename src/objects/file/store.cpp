#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include <fmt/core.h>

#include "core/host.hpp"
#include "core/mutex.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "objects/bytes.hpp"
#include "objects/file/publisher.hpp"
#include "objects/file/stamp.hpp"
#include "objects/file/walk.hpp"
#include "objects/stores.hpp"

namespace holdfast::objects {
namespace {

template <class T>
bool has_vanished(const Result<T>& result) {
    return !result && fault_of(result.error()) == Fault::vanished;
}

class FileStore final : public ObjectStore {
public:
    FileStore(std::string root, std::string named) : root_(std::move(root)), named_(std::move(named)) {}

    std::string identity() const override { return fmt::format("file://{}{}", host_name(), root_); }

    Capabilities capabilities() const override {
        return {.max_chunk_bytes = std::uint64_t{4} << 30,
                .max_chunks = 50'000,
                .lists_attributes = true,
                .on_disk = true};
    }

    Result<> check_key(std::string_view key) const override {
        HOLDFAST_TRY(check_stays_inside(key));
        if (key.find('\0') != std::string_view::npos) {
            return fail(unsafe_name("holds a zero byte"));
        }
        if (root_.size() + key.size() >= PATH_MAX) {
            return fail(unsafe_name("is too long for a path"));
        }
        for (const std::string_view part :
             split(key.substr(0, key.size() - (key.ends_with('/') ? 1 : 0)), '/')) {
            if (part.empty() || part.size() > NAME_MAX) {
                return fail(unsafe_name(part.empty() ? "has an empty part" : "has a part of over 255 bytes"));
            }
            if (is_draft_name(part)) {
                return fail(unsafe_name("is one that Holdfast keeps for unfinished files"));
            }
        }
        return {};
    }

    Result<Page> list(const ListRequest& request, const Control& control) override {
        HOLDFAST_TRY(report_bytes(control, 0));
        std::string after = std::max(request.position, request.after);
        Walk walk = HOLDFAST_TRY(walk_from(request.position));
        Page page;
        while (auto object = HOLDFAST_TRY(walk.next_after(after))) {
            after = object->key;
            read_file_stamp(root_ + after, *object);
            page.objects.push_back(*std::move(object));
            if (page.objects.size() >= request.limit) {
                page.next = after;
                const Lock lock(mutex_);
                paused_.emplace(after, std::move(walk));
                break;
            }
        }
        return page;
    }

    Result<std::optional<Object>> stat(const std::string& key, const Control& /*control*/) override {
        auto found = Place::find(root_, key);
        if (has_vanished(found)) {
            return std::nullopt;
        }
        const Place place = HOLDFAST_TRY(std::move(found));
        FileStatus status{};
        if (::fstatat(place.folder.get(), place.name.c_str(), &status,
                      AT_EMPTY_PATH | (key == named_ ? 0 : AT_SYMLINK_NOFOLLOW)) != 0) {
            if (errno == ENOENT || errno == ENAMETOOLONG) {
                return std::nullopt;
            }
            return fail(file_error("cannot look at the file", errno));
        }
        if (S_ISDIR(status.st_mode) && !place.name.empty()) {
            return std::nullopt;
        }
        Object object = file_object(key, status);
        read_file_stamp(root_ + key, object);
        return object;
    }

    Result<Reading> read(const Object& object, std::uint64_t offset, std::span<char> buffer,
                         const Control& control) override {
        const FileDescriptor file = HOLDFAST_TRY(open_to_read(object.key));
        HOLDFAST_TRY(status_if_still(file, object.version));
        const std::uint64_t sum = HOLDFAST_TRY(read_range(file.get(), offset, buffer, control));
        Object found = file_object(object.key, HOLDFAST_TRY(status_if_still(file, object.version)));
        found.stamp = object.stamp;
        return Reading{sum, std::move(found)};
    }

    Result<Upload> begin(const Write& write, std::uint64_t chunk_bytes, const Control& /*control*/) override {
        HOLDFAST_TRY(check_key(write.key));
        const Place place = HOLDFAST_TRY(place_for(write));
        return Upload{HOLDFAST_TRY(Draft::create(place, write)), chunk_bytes};
    }

    Result<Chunk> put_chunk(const Write& write, const Upload& upload, std::uint32_t index,
                            const Payload& payload, const Control& control) override {
        HOLDFAST_TRY(check_chunk(write, upload, index, payload));
        const Place place = HOLDFAST_TRY(place_of_upload(write.key));
        const Draft draft = HOLDFAST_TRY(Draft::open(place, upload.id, false));
        HOLDFAST_TRY(draft.write(index * upload.chunk_bytes, payload, control));
        if (::fdatasync(draft.file()) != 0) {
            return fail(file_error("cannot sync the file", errno));
        }
        return Chunk{.index = index, .crc64 = payload.crc64};
    }

    Result<std::vector<std::uint32_t>> missing(const Write& write, const Upload& upload,
                                               std::span<const Chunk> recorded,
                                               const Control& control) override {
        const Place place = HOLDFAST_TRY(place_of_upload(write.key));
        const Draft draft = HOLDFAST_TRY(Draft::open(place, upload.id, false));
        std::vector<std::uint32_t> lacking;
        for (const Chunk& chunk : recorded) {
            const auto sum = sum_range(draft.file(), chunk.index * upload.chunk_bytes,
                                       chunk_length(write.size, upload.chunk_bytes, chunk.index), control);
            if (!sum && fault_of(sum.error()) != Fault::changed) {
                return fail(sum.error());
            }
            if (sum != chunk.crc64) {
                lacking.push_back(chunk.index);
            }
        }
        return lacking;
    }

    Result<> abort(const std::string& key, const Upload& upload, const Control& /*control*/) override {
        auto found = Place::find(root_, key);
        if (has_vanished(found) || !is_draft_name(upload.id)) {
            return {};
        }
        const Place place = HOLDFAST_TRY(std::move(found));
        if (::unlinkat(place.folder.get(), upload.id.c_str(), 0) != 0 && errno != ENOENT) {
            return fail(file_error("cannot remove the unfinished file", errno));
        }
        return {};
    }

    Result<> abort_orphans(const Write& write, std::span<const WallTime> /*begun*/, const Upload& keep,
                           const Control& /*control*/) override {
        auto found = Place::find(root_, write.key);
        if (has_vanished(found)) {
            return {};
        }
        const Place place = HOLDFAST_TRY(std::move(found));
        // A draft's name says whose it is, so its age does not matter.
        const std::string prefix = draft_prefix(write);
        return scan_folder(place.folder.get(), [&](std::string_view entry, unsigned /*type*/) {
            const std::string name(entry);
            FileStatus status{};
            if (name.starts_with(prefix) && is_draft_name(name) && name != keep.id &&
                ::fstatat(place.folder.get(), name.c_str(), &status, 0) == 0 && status.st_size == 0) {
                ::unlinkat(place.folder.get(), name.c_str(), 0);
            }
        });
    }

    Result<std::optional<Written>> holds(const Write& write, std::uint64_t crc64,
                                         const Control& control) override {
        const auto object = HOLDFAST_TRY(stat(write.key, control));
        if (!object || object->kind != ObjectKind::data || object->size != write.size) {
            return std::nullopt;
        }
        const Place place = HOLDFAST_TRY(Place::find(root_, write.key));
        const FileDescriptor file = HOLDFAST_TRY(open_to_read(write.key));
        const auto sum = sum_range(file.get(), 0, write.size, control);
        if (!status_if_still(file, object->version) || HOLDFAST_TRY(sum) != crc64) {
            return std::nullopt;
        }
        // Its writer may have died before it synced.
        if (::fsync(file.get()) != 0 || ::fsync(place.folder.get()) != 0) {
            return fail(file_error("cannot sync the file", errno));
        }
        return Written{object->version, crc64, Proof::synced};
    }

private:
    Result<Written> put_once(const Write& write, const Payload& payload, const Control& control) override {
        const Place place = HOLDFAST_TRY(place_for(write));
        if (place.name.empty()) {
            return Written{};
        }
        const Draft draft = HOLDFAST_TRY(Draft::for_put(place));
        auto version = draft.write(0, payload, control).and_then([&] {
            draft.label(write);
            return publisher_.publish(draft, write);
        });
        if (!version) {
            draft.discard();
        }
        return Written{HOLDFAST_TRY(std::move(version)), payload.crc64, Proof::synced};
    }

    Result<Written> commit_once(const Write& write, const Upload& upload, std::span<const Chunk> /*chunks*/,
                                std::uint64_t crc64, const Control& /*control*/) override {
        const Place place = HOLDFAST_TRY(place_of_upload(write.key));
        const Draft draft = HOLDFAST_TRY(Draft::open(place, upload.id, true));
        if (::lseek(draft.file(), 0, SEEK_END) != static_cast<off_t>(write.size)) {
            return fail(to_error(Fault::chunks_gone, "the unfinished file does not have the object's size"));
        }
        draft.label(write);
        return Written{HOLDFAST_TRY(draft.publish(write)), crc64, Proof::synced};
    }

    Result<Place> place_for(const Write& write) const {
        if (write.key.ends_with('/') && write.size > 0) {
            return fail(unsafe_name("ends in '/', but the object is not empty"));
        }
        return Place::make(root_, write.key);
    }

    Result<Place> place_of_upload(const std::string& key) const {
        auto place = Place::find(root_, key);
        if (has_vanished(place)) {
            return fail(to_error(Fault::upload_gone, "the unfinished file's folder is gone"));
        }
        return place;
    }

    Result<FileDescriptor> open_to_read(const std::string& key) const {
        // It must not wait, should a pipe have taken the file's place.
        constexpr int flags = O_RDONLY | O_NONBLOCK | O_CLOEXEC;
        if (FileDescriptor file = open_plain_path(root_ + key, flags)) {
            return file;
        }
        const Place place = HOLDFAST_TRY(Place::find(root_, key));
        FileDescriptor file(
            ::openat(place.folder.get(), place.name.c_str(), flags | (key == named_ ? 0 : O_NOFOLLOW)));
        if (!file) {
            return fail(errno == ENOENT || errno == ELOOP ? to_error(Fault::vanished, "there is no such file")
                                                          : file_error("cannot open the file", errno));
        }
        return file;
    }

    static Result<FileStatus> status_if_still(const FileDescriptor& file, const std::string& version) {
        FileStatus status{};
        if (::fstat(file.get(), &status) != 0) {
            return fail(file_error("cannot look at the file", errno));
        }
        if (file_version(status) != version) {
            return fail(to_error(Fault::changed, "the file has changed"));
        }
        if (!S_ISREG(status.st_mode)) {
            return fail(to_error(Fault::permanent, "it is not a regular file"));
        }
        return status;
    }

    /// The walk that gave the page before, if this process has it, which saves scanning its folders again.
    Result<Walk> walk_from(const std::string& position) {
        {
            const Lock lock(mutex_);
            if (auto paused = std::exchange(paused_, std::nullopt); paused && paused->first == position) {
                return std::move(paused->second);
            }
        }
        auto root = Place::find(root_, "");
        if (!root) {
            return fail(root.error().within(printable(root_, 1000)));
        }
        return Walk(std::move(root->folder));
    }

    const std::string root_;
    const std::string named_;
    Publisher publisher_;
    Mutex mutex_;
    std::optional<std::pair<std::string, Walk>> paused_ HOLDFAST_GUARDED_BY(mutex_);
};

}  // namespace

std::shared_ptr<ObjectStore> open_file_store(std::string root, std::string named) {
    return std::make_shared<FileStore>(std::move(root), std::move(named));
}

}  // namespace holdfast::objects
