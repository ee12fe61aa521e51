#include "transfer/records.hpp"

#include <array>

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "core/catching.hpp"
#include "core/text.hpp"

namespace holdfast::transfer {
namespace {

namespace json = boost::json;

template <class Record, class Kind>
concept RecordOf = std::same_as<std::remove_const_t<Record>, Kind>;

// Each `members` names a record's members once, for both directions.

void members(RecordOf<objects::Attributes> auto& it, auto& visit) {
    visit("headers", it.headers)("metadata", it.metadata)("mtime", it.mtime);
}
void members(RecordOf<objects::Object> auto& it, auto& visit) {
    visit("key", it.key)("kind", it.kind)("size", it.size)("version", it.version)("written", it.written);
    visit("md5", it.md5)("archived", it.archived)("md5_is_certain", it.md5_is_certain)("crc64", it.crc64);
    visit("stamp", it.stamp)("attributes", it.attributes);
}
void members(RecordOf<objects::Upload> auto& it, auto& visit) {
    visit("id", it.id)("chunk_bytes", it.chunk_bytes);
}
void members(RecordOf<objects::Chunk> auto& it, auto& visit) {
    visit("index", it.index)("crc64", it.crc64)("tag", it.tag);
}
void members(RecordOf<Totals> auto& it, auto& visit) {
    visit("copied", it.copied)("skipped", it.skipped)("bytes_copied", it.bytes_copied);
    visit("bytes_found", it.bytes_found)("bytes_done", it.bytes_done);
}
void members(RecordOf<Task> auto& it, auto& visit) {
    visit("key", it.key)("source", it.source)("destination", it.destination)("looked", it.looked);
    visit("named", it.named)("recheck", it.recheck)("spent_attempts", it.spent_attempts);
}
void members(RecordOf<Plan> auto& it, auto& visit) {
    visit("source", it.source)("replaces", it.replaces)("stamp", it.stamp);
    visit("upload", it.upload)("orphans", it.orphans)("run", it.run)("round", it.round);
    visit("first_round", it.first_round)("setbacks", it.setbacks);
}
void members(RecordOf<ChunkTask> auto& it, auto& visit) {
    visit("source", it.source)("replaces", it.replaces)("upload", it.upload)("index", it.index);
    visit("staged", it.staged);
}
void members(RecordOf<Receipt> auto& it, auto& visit) {
    visit("gain", it.gain)("chunk", it.chunk);
}
void members(RecordOf<Bookmark> auto& it, auto& visit) {
    visit("source", it.source)("destination", it.destination)("last_key", it.last_key)("done", it.done);
}
void members(RecordOf<Ledger> auto& it, auto& visit) {
    visit("totals", it.totals)("bookmark", it.bookmark)("pass", it.pass)("entries", it.entries);
    visit("found", it.found)("counted_small", it.counted_small)("counted_large", it.counted_large);
}
void members(RecordOf<Registration> auto& it, auto& visit) {
    visit("id", it.id)("generation", it.generation)("source", it.source)("destination", it.destination);
    visit("destination_identity", it.destination_identity)("started", it.started)("entries", it.entries);
    visit("reopenings", it.reopenings)("reopened_at", it.reopened_at)("ended", it.ended);
}

template <class T>
concept Whole = std::is_integral_v<T> || std::is_enum_v<T>;
template <class T>
concept Time = requires(T time) { time.time_since_epoch(); };
template <class T>
concept Optional = requires(T value) { value.has_value(); };
template <class T>
concept List = requires(T list) { list.emplace_back(); };
using Dictionary = std::map<std::string, std::string>;

/// Leaves out the members that have their default value, which is empty or zero.
struct RecordWriter {
    json::object fields;

    template <class T>
    RecordWriter& operator()(const char* name, const T& member) {
        bool present = true;
        if constexpr (Optional<T>) {
            present = member.has_value();
        } else if constexpr (Whole<T> || Time<T> || std::same_as<T, objects::Attributes>) {
            present = member != T{};
        } else if constexpr (requires { member.empty(); }) {
            present = !member.empty();
        }
        if (present) {
            fields.emplace(name, write(member));
        }
        return *this;
    }

    template <class T>
    static json::value write(const T& value) {
        if constexpr (std::same_as<T, std::string>) {
            // A file's name may be any bytes.
            return is_utf8(value) ? json::value(value) : json::object{{"base64", to_base64(value)}};
        } else if constexpr (Whole<T>) {
            return static_cast<std::uint64_t>(value);
        } else if constexpr (Time<T>) {
            return value.time_since_epoch().count();
        } else if constexpr (Optional<T>) {
            return write(*value);
        } else if constexpr (std::same_as<T, Dictionary>) {
            json::array pairs;
            for (const auto& [name, text] : value) {
                pairs.push_back(write(name));
                pairs.push_back(write(text));
            }
            return pairs;
        } else if constexpr (List<T>) {
            json::array items;
            for (const auto& item : value) {
                items.push_back(write(item));
            }
            return items;
        } else {
            RecordWriter writer;
            members(value, writer);
            return std::move(writer.fields);
        }
    }
};

/// Throws if the JSON is not of the record's shape.
struct RecordReader {
    const json::object* fields;

    template <class T>
    RecordReader& operator()(const char* name, T& member) {
        if (const json::value* stored = fields->if_contains(name)) {
            read(*stored, member);
        }
        return *this;
    }

    template <class T>
    static void read(const json::value& stored, T& value) {
        if constexpr (std::same_as<T, std::string>) {
            value = stored.is_string() ? std::string(stored.get_string())
                                       : from_base64(stored.at("base64").as_string());
        } else if constexpr (Whole<T>) {
            value = static_cast<T>(stored.to_number<std::uint64_t>());
        } else if constexpr (Time<T>) {
            value = T{typename T::duration{stored.to_number<std::int64_t>()}};
        } else if constexpr (Optional<T>) {
            read(stored, value.emplace());
        } else if constexpr (std::same_as<T, Dictionary>) {
            std::vector<std::string> texts;
            read(stored, texts);
            for (std::size_t at = 0; at < texts.size(); at += 2) {
                value.emplace(texts[at], texts.at(at + 1));
            }
        } else if constexpr (List<T>) {
            for (const json::value& item : stored.as_array()) {
                read(item, value.emplace_back());
            }
        } else {
            RecordReader reader{&stored.as_object()};
            members(value, reader);
        }
    }
};

}  // namespace

template <class Record>
std::string encode(const Record& record) {
    return json::serialize(RecordWriter::write(record));
}

template <class Record>
Result<Record> decode(std::string_view text) {
    return catching([&] {
        std::array<unsigned char, 2048> room;
        json::monotonic_resource memory(room.data(), room.size());
        Record record;
        RecordReader::read(json::parse(text, &memory), record);
        return record;
    });
}

template std::string encode(const Task&);
template std::string encode(const Plan&);
template std::string encode(const ChunkTask&);
template std::string encode(const Receipt&);
template std::string encode(const Ledger&);
template std::string encode(const Registration&);
template Result<Task> decode(std::string_view);
template Result<Plan> decode(std::string_view);
template Result<ChunkTask> decode(std::string_view);
template Result<Receipt> decode(std::string_view);
template Result<Ledger> decode(std::string_view);
template Result<Registration> decode(std::string_view);

}  // namespace holdfast::transfer
