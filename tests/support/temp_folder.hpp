#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace holdfast::testing {

/// A new folder, deleted with all that it holds.
class TempFolder {
public:
    TempFolder();
    TempFolder(const TempFolder&) = delete;
    TempFolder& operator=(const TempFolder&) = delete;
    ~TempFolder();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] std::string operator/(std::string_view name) const { return path_ / name; }

    void write(std::string_view name, std::string_view bytes) const;
    /// The file's bytes; none if it does not exist.
    [[nodiscard]] std::string read(std::string_view name) const;
    [[nodiscard]] bool has(std::string_view name) const { return std::filesystem::exists(path_ / name); }

private:
    std::filesystem::path path_;
};

/// The file's bytes; none if it does not exist.
[[nodiscard]] std::string read_file(const std::filesystem::path& path);

}  // namespace holdfast::testing
