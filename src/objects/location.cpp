#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/try.hpp"
#include "objects/stores.hpp"

namespace holdfast::objects {
namespace {

bool is_name_letter(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9') || letter == '-' || letter == '.' || letter == '_' ||
           letter == '$';
}

Result<Location> open_path(std::string_view text, bool folder) {
    namespace fs = std::filesystem;
    std::error_code error;
    const fs::path path = fs::absolute(text, error);
    const std::string name = path.filename();
    folder = folder || name.empty() || name == "." || name == ".." || fs::is_directory(path, error);
    std::string root = fs::weakly_canonical(folder ? path : path.parent_path(), error);
    if (error) {
        return fail(Error::invalid_input(error.message()).within(printable(text)));
    }
    if (!root.ends_with('/')) {
        root += '/';
    }
    const std::string key = folder ? "" : name;
    return Location{open_file_store(std::move(root), key), key};
}

}  // namespace

Error unsafe_name(std::string_view why) {
    return to_error(Fault::unsafe_name, fmt::format("the name {}", why));
}

Result<> check_stays_inside(std::string_view key) {
    if (key.empty()) {
        return fail(unsafe_name("is empty"));
    }
    for (const std::string_view part : split(key, '/')) {
        if (part == "." || part == "..") {
            return fail(unsafe_name(fmt::format("has '{}' as a part, which could lead elsewhere", part)));
        }
    }
    return {};
}

Result<std::optional<CloudPlace>> parse_location(std::string_view text, bool folder) {
    if (text.empty() || text.find('\0') != std::string_view::npos) {
        return fail(Error::invalid_input("a location is a path, s3://bucket/key or az://container/key"));
    }
    const std::size_t colon = text.find("://");
    const std::string_view scheme = text.substr(0, colon);
    if (colon == std::string_view::npos || scheme.find('/') != std::string_view::npos) {
        if (text.starts_with("s3:") || text.starts_with("az:")) {
            return fail(Error::invalid_input(
                fmt::format("'{0}' lacks the '//' of {1}//bucket/key; for a path, write './{0}'",
                            printable(text), text.substr(0, 3))));
        }
        return std::nullopt;
    }
    if (scheme != "s3" && scheme != "az") {
        // The rest is not shown, as it may hold a signature.
        return fail(Error::invalid_input(fmt::format(
            "'{}://' is not known: use a path, s3://bucket/key or az://container/key", printable(scheme))));
    }
    const std::string_view rest = text.substr(colon + 3);
    const std::string bucket(rest.substr(0, rest.find('/')));
    if (bucket.empty() || bucket.size() > 255 || bucket.front() == '.' ||
        !std::ranges::all_of(bucket, is_name_letter)) {
        return fail(Error::invalid_input(fmt::format("{}:// must be followed by the name of a {}", scheme,
                                                     scheme == "s3" ? "bucket" : "container")));
    }
    std::string path(rest.substr(std::min(rest.size(), bucket.size() + 1)));
    if (folder && !path.empty() && !path.ends_with('/')) {
        path += '/';
    }
    const std::size_t name_at = path.rfind('/') + 1;
    return CloudPlace{
        .is_s3 = scheme == "s3", .root = {bucket, path.substr(0, name_at)}, .key = path.substr(name_at)};
}

Result<Location> open_location(std::string_view text, const LocationOptions& options) {
    const auto place = HOLDFAST_TRY(parse_location(text, options.folder));
    if (!place) {
        return open_path(text, options.folder);
    }
    const auto open = place->is_s3 ? open_s3_store : open_azure_store;
    return Location{HOLDFAST_TRY(open(place->root, options.access)), place->key};
}

}  // namespace holdfast::objects
