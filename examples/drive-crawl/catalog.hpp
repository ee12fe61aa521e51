#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include <holdfast/core/result.hpp>

struct Scan {
    std::string tenant;
    std::string file;
    std::int64_t version = 0;
    std::optional<std::string> threat{};
};

/// Records a scan, unless this version of the file or a later one is recorded already. Thread-safe.
using Catalog = std::function<holdfast::Result<>(const Scan&)>;

/// `place` is a PostgreSQL URL, or the path of a SQLite file. Throws if it cannot be opened.
[[nodiscard]] Catalog open_catalog(const std::string& place);
