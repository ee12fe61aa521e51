#include "support/temp_folder.hpp"

#include <fstream>
#include <sstream>

#include "core/random.hpp"

namespace holdfast::testing {

TempFolder::TempFolder()
    : path_(std::filesystem::temp_directory_path() / ("holdfast-test-" + random_id().substr(0, 12))) {
    std::filesystem::create_directory(path_);
}

TempFolder::~TempFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

void TempFolder::write(std::string_view name, std::string_view bytes) const {
    std::ofstream(path_ / name, std::ios::binary) << bytes;
}

std::string TempFolder::read(std::string_view name) const {
    return read_file(path_ / name);
}

std::string read_file(const std::filesystem::path& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return std::move(bytes).str();
}

}  // namespace holdfast::testing
