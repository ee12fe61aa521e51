#pragma once

// Input that is a list: all of it is read and checked before any of it is used.

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <string>

#include <holdfast/jobs/queue.hpp>

namespace holdfast::command {

struct LineFormat {
    /// Lines end in NUL, and are taken exactly. Otherwise a BOM and each line's CR are dropped.
    bool null_separated = false;
    std::size_t max_line_bytes = 0;
};

/// The lines of a file that are not blank, kept in a temporary file so that memory does not limit them.
class Lines {
public:
    static constexpr std::uint64_t max_lines = 100'000'000;
    static constexpr std::uint64_t max_bytes = std::uint64_t{64} << 30;

    using Visit = std::function<Result<>(std::string_view)>;

    /// Reads `path`, or stdin for "-". An error, from `check` too, names its line.
    [[nodiscard]] static Result<Lines> read(const std::string& path, const LineFormat& format,
                                            const Visit& check);

    [[nodiscard]] std::uint64_t size() const { return size_; }
    [[nodiscard]] Result<> for_each(const Visit& visit) const;

private:
    [[nodiscard]] Result<> keep(std::string_view line);

    std::unique_ptr<std::FILE, decltype(&std::fclose)> file_{nullptr, std::fclose};
    std::uint64_t size_ = 0;
};

/// Adds a job for each line, as `make` gives it, valid, from the line and its number, and tells `added` the
/// ids a commit at a time. An error says how many were stored.
[[nodiscard]] Result<> add_lines(const Queue& queue, const Lines& lines,
                                 const std::function<JobSpec(std::string_view, std::uint64_t)>& make,
                                 const std::function<void(const std::vector<std::string>&)>& added);

}  // namespace holdfast::command
