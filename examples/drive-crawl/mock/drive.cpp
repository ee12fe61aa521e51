#include "drive.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

namespace {

using namespace std::chrono_literals;

struct Licence {
    std::string_view name;
    int requests_per_second;
};
constexpr auto licences =
    std::to_array<Licence>({{"e5", 500}, {"e3", 400}, {"standard", 300}, {"basic", 200}, {"free", 125}});
constexpr std::size_t page_size = 200;

}  // namespace

Drive::Drive(std::size_t number, std::size_t files)
    : tenant_(fmt::format("tenant-{}", number)),
      licence_(licences.at(number % licences.size()).name),
      cost_(1'000'000'000ns / licences.at(number % licences.size()).requests_per_second) {
    while (files_.size() < files) {
        add_file();
    }
}

void Drive::add_file() {
    files_.push_back({.marked = files_.size() % 100 % 33 == 7});
    touch(files_.size() - 1);
}

void Drive::touch(std::size_t file) {
    ++files_[file].version;
    files_[file].change = changes_.size();
    files_[file].downloaded = false;
    changes_.push_back(file);
}

std::string Drive::marker(std::size_t file) const {
    return fmt::format("HARMLESS-TEST-THREAT-{}-{}-{}", tenant_, file, files_[file].version);
}

bool Drive::admit() {
    const std::scoped_lock lock(mutex_);
    const holdfast::SteadyTime now = std::chrono::steady_clock::now();
    if (paid_until_ > now + 1s) {
        return false;
    }
    paid_until_ = std::max(paid_until_, now) + cost_;
    return true;
}

std::optional<std::string> Drive::delta(std::size_t token, std::string_view link) const {
    const std::scoped_lock lock(mutex_);
    if (token > changes_.size()) {
        return std::nullopt;
    }
    const std::size_t end = std::min(token + page_size, changes_.size());
    std::string items;
    for (std::size_t change = token; change < end; ++change) {
        if (const File& file = files_[changes_[change]]; file.change == change) {
            items += fmt::format(R"({}{{"id":"{}","version":{},"{}":{{}}}})", items.empty() ? "" : ",",
                                 changes_[change], file.version, file.deleted ? "deleted" : "file");
        }
    }
    return fmt::format(R"({{"value":[{}],"@odata.{}Link":"{}{}"}})", items,
                       end < changes_.size() ? "next" : "delta", link, end);
}

std::optional<std::string> Drive::content(std::size_t file) {
    const std::scoped_lock lock(mutex_);
    if (file >= files_.size() || files_[file].deleted) {
        return std::nullopt;
    }
    downloaded_ += std::exchange(files_[file].downloaded, true) ? 0U : 1U;
    std::string text(4096, '.');
    return files_[file].marked ? text.insert(file * 131 % text.size(), " " + marker(file) + " ") : text;
}

void Drive::change(std::size_t count) {
    const std::scoped_lock lock(mutex_);
    for (std::size_t file = 0, left = 2 * count; left > 0 && file < files_.size(); ++file) {
        if (!files_[file].deleted) {
            files_[file].marked = !files_[file].marked;
            files_[file].deleted = left-- <= count;
            touch(file);
        }
    }
    for (std::size_t added = 0; added < count; ++added) {
        add_file();
    }
}

std::string Drive::planted() const {
    const std::scoped_lock lock(mutex_);
    std::string lines;
    for (std::size_t file = 0; file < files_.size(); ++file) {
        if (files_[file].marked && !files_[file].deleted) {
            lines += fmt::format("{} {} {}\n", tenant_, file, marker(file));
        }
    }
    return lines;
}

std::size_t Drive::downloaded() const {
    const std::scoped_lock lock(mutex_);
    return downloaded_;
}
