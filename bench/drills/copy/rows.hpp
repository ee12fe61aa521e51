#pragma once

#include <functional>
#include <vector>

#include "bench/drills/copy/scene.hpp"

namespace holdfast::bench::copy {

struct Row {
    std::string_view name;
    /// Such as "s3>az disk>s3". The row runs once on each.
    std::string_view routes;
    /// Returns its figures. It throws if anything is wrong, or if its fault did not fire.
    std::function<std::string(Scene&)> run;
};

/// Each kind of store is once the source, and once the destination.
inline constexpr std::string_view round_of_routes = "s3>az az>disk disk>s3";
inline constexpr std::string_view routes_to_clouds = "s3>az disk>s3";

[[nodiscard]] std::vector<Row> crash_rows();
[[nodiscard]] std::vector<Row> rival_rows();
[[nodiscard]] std::vector<Row> fault_rows();
[[nodiscard]] std::vector<Row> many_key_rows();

}  // namespace holdfast::bench::copy
