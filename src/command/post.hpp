#pragma once

// An HTTP endpoint as a job handler.

#include <string>

#include <holdfast/http/message.hpp>
#include <holdfast/jobs/handler.hpp>
#include <holdfast/policy/catalog.hpp>

namespace holdfast::command {

struct PostOptions {
    std::string url{};
    /// A file of "Name: value" lines that go with every post, if any.
    std::string header_file{};
    std::string ca_file{};
    /// Each post runs under the policies of one of its dependencies, if it has any.
    std::optional<policy::Catalog> policies{};
    /// It may be left out if there is only one.
    std::string dependency{};

    /// Those of `header_file`.
    [[nodiscard]] Result<http::Headers> headers() const;
};

/// Reads "Name: value" lines. No error repeats any part of one.
[[nodiscard]] Result<http::Headers> parse_header_file(std::string_view bytes, std::string_view file_name);
[[nodiscard]] Result<http::Headers> read_header_file(const std::string& path);

/// For `holdfast work --post`: the payload is the request's body, and the reply's body the result. No error
/// repeats a header's value or the URL's path.
[[nodiscard]] Result<PlainHandler> post_handler(const PostOptions& options, std::size_t concurrency);

}  // namespace holdfast::command
