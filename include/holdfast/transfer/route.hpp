#pragma once

#include <string>
#include <string_view>

#include <holdfast/objects/location.hpp>

namespace holdfast::transfer {

/// Where objects come from and go to. A source with a key is one object, which keeps its name unless the
/// destination has a key too. A source with none is a tree, and so must its destination be.
struct Route {
    objects::Location source{};
    objects::Location destination{};
    /// What opens each side again, from any folder. They are stored, and shown to people.
    std::string source_name{};
    std::string destination_name{};
};

/// Opens two paths, `s3://bucket/key` or `az://container/key`. A source that names no object is taken for a
/// folder, which takes one request to find out.
[[nodiscard]] Result<Route> open_route(std::string_view source, std::string_view destination,
                                       objects::LocationOptions source_options = {},
                                       objects::LocationOptions destination_options = {});

}  // namespace holdfast::transfer
