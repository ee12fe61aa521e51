// Picks a store by its URL.

#include <fmt/core.h>

#include <holdfast/core/units.hpp>
#include <holdfast/jobs/client.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "jobs/names.hpp"
#include "store/redis/store.hpp"
#include "store/sqlite/store.hpp"

namespace holdfast {
namespace {

/// A mistyped address must not become a new, empty file. The messages leave it out, as it may hold a
/// password.
Result<> validate_path(std::string_view url) {
    const std::string_view first_part = url.substr(0, url.find('/'));
    const auto colon = first_part.find(':');
    if (url.empty() || url.find('\0') != std::string_view::npos) {
        return fail(Error::invalid_input("the store's URL is empty, or holds a NUL"));
    }
    if (colon == std::string_view::npos) {
        return {};
    }
    if (url.substr(colon).starts_with("://")) {
        return fail(Error::invalid_input(
            fmt::format("'{}://' is not a kind of store; give the path of a file, or a URL that begins with "
                        "redis://, rediss://, redis+unix://, redis+sentinel:// or redis+cluster://",
                        printable(url.substr(0, colon)))));
    }
    return fail(
        Error::invalid_input("the store looks like host:port, with no scheme. For Redis, begin with "
                             "redis://; for a file with ':' in its name, begin with ./"));
}

}  // namespace

Result<Client> Client::open(std::string_view url, const ClientOptions& options) {
    HOLDFAST_TRY(detail::validate_label("the prefix", options.prefix));
    HOLDFAST_TRY(
        detail::validate_size("max_payload_bytes", options.max_payload_bytes, limits::largest_payload_bytes));
    HOLDFAST_TRY(validate_duration("the timeout", options.timeout));
    if (detail::redis::is_redis_url(url)) {
        auto settings = HOLDFAST_TRY(detail::redis::parse_url(url, options));
        ClientOptions with_url = options;
        with_url.timeout = settings.timeout;
        return Client(HOLDFAST_TRY(detail::redis::open_store(std::move(settings), with_url)), with_url);
    }
    HOLDFAST_TRY(validate_path(url));
    return Client(HOLDFAST_TRY(detail::sqlite::open_store(std::string(url), options)), options);
}

}  // namespace holdfast
