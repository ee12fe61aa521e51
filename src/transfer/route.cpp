#include <filesystem>

#include <holdfast/transfer/route.hpp>

#include "core/try.hpp"

namespace holdfast::transfer {
namespace {

std::string lasting_name(std::string_view text, const objects::Location& location) {
    std::error_code ignored;
    std::string name = location.store->capabilities().on_disk
                           ? std::filesystem::absolute(text, ignored).string()
                           : std::string(text);
    return location.key.empty() && !name.ends_with('/') ? name + '/' : name;
}

}  // namespace

Result<Route> open_route(std::string_view source, std::string_view destination,
                         objects::LocationOptions source_options,
                         objects::LocationOptions destination_options) {
    Route route{.source = HOLDFAST_TRY(objects::open_location(source, source_options))};
    if (!route.source.key.empty() && !route.source.store->capabilities().on_disk) {
        // If the store does not answer, the copy will say so. Azure's folders are blobs with no slash.
        if (const auto found = route.source.store->stat(route.source.key, {});
            found && (!*found || (*found)->kind == objects::ObjectKind::folder)) {
            source_options.folder = true;
            route.source = HOLDFAST_TRY(objects::open_location(source, source_options));
        }
    }
    destination_options.folder = destination_options.folder || route.source.key.empty();
    route.destination = HOLDFAST_TRY(objects::open_location(destination, destination_options));
    route.source_name = lasting_name(source, route.source);
    route.destination_name = lasting_name(destination, route.destination);
    return route;
}

}  // namespace holdfast::transfer
