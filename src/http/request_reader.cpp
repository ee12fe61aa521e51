#include "http/request_reader.hpp"

#include <cstring>
#include <limits>

#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <fmt/core.h>

#include "core/try.hpp"

namespace holdfast::http {

namespace beast = boost::beast;

struct RequestReader::Parser : beast::http::request_parser<beast::http::buffer_body> {};

RequestReader::RequestReader(Source source, const ServerOptions& options)
    : source_(std::move(source)),
      options_(options),
      storage_(std::size_t{64} << 10, '\0'),
      unparsed_(std::string_view(storage_).substr(0, 0)) {}

RequestReader::~RequestReader() = default;

Result<> RequestReader::receive(SteadyTime until) {
    if (unparsed_.size() == storage_.size()) {
        return fail(Error::invalid_input("a chunk's header is too long"));
    }
    std::memmove(storage_.data(), unparsed_.data(), unparsed_.size());
    unparsed_ = {storage_.data(), unparsed_.size()};
    const std::size_t count = HOLDFAST_TRY(source_(std::span(storage_).subspan(unparsed_.size()), until));
    if (count == 0) {
        return fail(Error::invalid_input("the connection closed within the request"));
    }
    unparsed_ = {storage_.data(), unparsed_.size() + count};
    return {};
}

Result<bool> RequestReader::parse() {
    beast::error_code error;
    unparsed_.remove_prefix(parser_->put(boost::asio::buffer(unparsed_.data(), unparsed_.size()), error));
    if (error && error != beast::http::error::need_more && error != beast::http::error::need_buffer) {
        return fail(Error::invalid_input(error.message()).within("malformed request"));
    }
    return error != beast::http::error::need_more;
}

bool RequestReader::await_request() {
    return !unparsed_.empty() || receive(from_now(options_.idle_timeout));
}

Result<RequestReader::Head> RequestReader::read_head() {
    const SteadyTime until = from_now(options_.header_timeout);
    while (unparsed_.substr(0, options_.max_header_bytes).find("\r\n\r\n") == std::string_view::npos) {
        if (unparsed_.size() >= options_.max_header_bytes) {
            return fail({ErrorKind::permanent,
                         fmt::format("the headers are over {}", format_size(options_.max_header_bytes)),
                         ErrorCode::overloaded});
        }
        HOLDFAST_TRY(receive(until));
    }
    parser_ = std::make_unique<Parser>();
    parser_->header_limit(options_.max_header_bytes);
    parser_->body_limit(std::numeric_limits<std::uint64_t>::max());
    HOLDFAST_TRY(parse());

    const auto& message = parser_->get();
    if (!parser_->is_header_done() || !message.target().starts_with('/')) {
        return fail(Error::invalid_input("malformed request: the target must be a path"));
    }
    if (message.count(beast::http::field::transfer_encoding) > 0 && !parser_->chunked()) {
        return fail(
            Error::invalid_input("malformed request: Transfer-Encoding must be chunked, and stand alone"));
    }
    Head head{.request = {.method = message.method_string(), .target = message.target()},
              .keep_alive = parser_->keep_alive() && message.version() >= 11,
              .takes_chunks = message.version() >= 11};
    for (const auto& field : message) {
        head.request.headers.push_back({field.name_string(), field.value()});
    }
    if (!parser_->chunked()) {
        head.request.body_size = parser_->content_length().value_or(0);
    }
    return head;
}

Result<std::size_t> RequestReader::read_body(std::span<char> buffer, SteadyTime until) {
    auto& room = parser_->get().body();
    room.data = buffer.data();
    room.size = buffer.size();
    while (!body_is_read() && !buffer.empty() && room.size == buffer.size()) {
        if (unparsed_.empty() || !HOLDFAST_TRY(parse())) {
            HOLDFAST_TRY(receive(until));
        }
    }
    return buffer.size() - room.size;
}

bool RequestReader::body_is_read() const {
    return parser_->is_done();
}

}  // namespace holdfast::http
