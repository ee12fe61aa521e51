#include "transfer/digest.hpp"

#include "core/ascii.hpp"
#include "http/digest.hpp"

namespace holdfast::transfer {

std::string fingerprint(std::initializer_list<std::string_view> texts) {
    http::Digest digest(http::Digest::Kind::sha256);
    for (const std::string_view text : texts) {
        digest.add(std::to_string(text.size()) + ':').add(text);
    }
    return hex(digest.finish().substr(0, 12));
}

}  // namespace holdfast::transfer
