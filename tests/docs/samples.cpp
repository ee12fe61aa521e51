#include "docs/samples.hpp"

#include <set>

#include "core/text.hpp"
#include "support/temp_folder.hpp"

namespace holdfast::testing {

std::vector<Sample> all_samples() {
    namespace fs = std::filesystem;
    const fs::path top = HOLDFAST_SOURCE_DIR;
    std::set<std::string> pages{"README.md"};
    for (const char* folder : {"docs", "examples"}) {
        for (const fs::path& file : fs::recursive_directory_iterator(top / folder)) {
            if (file.extension() == ".md") {
                pages.insert(file.lexically_relative(top));
            }
        }
    }
    std::vector<Sample> samples;
    for (const std::string& page : pages) {
        const std::string text = read_file(top / page);
        bool inside = false;
        int number = 0;
        for (const std::string_view line : split(text, '\n')) {
            ++number;
            const bool is_fence = line.starts_with("```");
            if (is_fence && !inside) {
                samples.push_back({page, number + 1, std::string(line.substr(3)), ""});
            } else if (!is_fence && inside) {
                samples.back().text.append(line) += '\n';
            }
            inside = inside != is_fence;
        }
    }
    return samples;
}

}  // namespace holdfast::testing
