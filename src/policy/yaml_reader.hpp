#pragma once

#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <yaml-cpp/yaml.h>

#include <holdfast/core/result.hpp>

#include "core/try.hpp"

namespace holdfast::policy {

/// The one of `names` that takes the fewest edits to reach from `text`, ignoring case.
[[nodiscard]] std::string_view nearest_name(std::string_view text, std::span<const std::string_view> names);

/// A value in a YAML file, which knows where it stands. Its errors read "FILE:LINE: KEY: what is wrong".
class Setting {
public:
    using Read = std::function<Result<>(const Setting&)>;
    struct Key {
        std::string_view name;
        Read read;
    };

    /// The root of a file's only document.
    [[nodiscard]] static Result<Setting> parse(std::string_view yaml, std::string_view file_name);

    [[nodiscard]] const std::string& key() const { return key_; }
    /// "FILE:LINE"
    [[nodiscard]] std::string place() const;
    [[nodiscard]] Error error(std::string_view what) const;
    /// `result`, with an error placed here.
    [[nodiscard]] Result<> placed(const Result<>& result) const;

    /// The entries of a mapping, with those merged in by `<<`. An empty value has none.
    [[nodiscard]] Result<std::vector<Setting>> entries() const;
    /// Hands each entry to the reader of its key, in the order of `keys`.
    [[nodiscard]] Result<> read(std::initializer_list<Key> keys) const;

    [[nodiscard]] Result<> read(std::string& text) const;
    [[nodiscard]] Result<> read(bool& flag) const;
    [[nodiscard]] Result<> read(std::uint32_t& count) const;
    [[nodiscard]] Result<> read(double& number) const;
    [[nodiscard]] Result<> read(Duration& duration) const;
    [[nodiscard]] Result<> read(std::vector<double>& numbers) const;
    /// The position of the value among `names`.
    [[nodiscard]] Result<std::size_t> choice(std::span<const std::string_view> names) const;

private:
    struct File {
        std::string name;
        /// Aliases let a small file stand for a huge one, so the entries that are visited are counted.
        std::size_t entries_left = 500'000;
    };

    Setting(std::shared_ptr<File> file, std::string key, int line, const YAML::Node& node)
        : file_(std::move(file)),
          key_(std::move(key)),
          line_(line),
          node_(std::make_shared<YAML::Node>(node)) {}
    [[nodiscard]] Setting child(std::string key, const YAML::Node& at, const YAML::Node& node) const;
    /// Counts what is visited, and a long text as several entries.
    [[nodiscard]] Result<> spend(std::size_t entries, std::size_t bytes) const;
    [[nodiscard]] Result<std::string> scalar() const;
    [[nodiscard]] Result<std::vector<Setting>> own_entries() const;

    std::shared_ptr<File> file_;
    std::string key_;
    int line_;
    /// Held by pointer, as assigning to a Node would change the document.
    std::shared_ptr<const YAML::Node> node_;
};

template <class T>
Setting::Read into(T& target) {
    return [&target](const Setting& setting) { return setting.read(target); };
}

/// Validates after each key, so that a bad value is blamed on its own line.
template <class Options, class T>
Setting::Read into(const Options& options, T& target) {
    return [&](const Setting& setting) -> Result<> {
        HOLDFAST_TRY(setting.read(target));
        return setting.placed(options.validate());
    };
}

/// `names` are in the order of the enumerators.
template <class Enum>
Setting::Read one_of(Enum& target, std::vector<std::string_view> names) {
    return [&target, names = std::move(names)](const Setting& setting) {
        return setting.choice(names).map([&](std::size_t index) { target = static_cast<Enum>(index); });
    };
}

/// For a key that is for people, or for another reader of the same file.
inline Result<> unread(const Setting& /*setting*/) {
    return {};
}

}  // namespace holdfast::policy
