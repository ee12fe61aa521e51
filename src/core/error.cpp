#include <system_error>

#include <fmt/core.h>

#include <holdfast/core/error.hpp>

namespace holdfast {

Error Error::within(std::string_view context) const {
    return {kind, fmt::format("{}: {}", context, message), code, retry_after, retried};
}

std::string_view to_string(ErrorKind kind) {
    switch (kind) {
        case ErrorKind::transient:
            return "transient";
        case ErrorKind::throttled:
            return "throttled";
        case ErrorKind::refused:
            return "refused";
        case ErrorKind::permanent:
            return "permanent";
        case ErrorKind::rejected:
            return "rejected";
        case ErrorKind::unknown_outcome:
            return "unknown_outcome";
        case ErrorKind::cancelled:
            break;
    }
    return "cancelled";
}

Error system_error(std::string_view action, int error_number) {
    return Error::transient(std::generic_category().message(error_number)).within(action);
}

}  // namespace holdfast
