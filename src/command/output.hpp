#pragma once

// How a line's output is kept until it is printed: as pieces of its job's output.
//
// The embedded store would write a large output twice, so that goes to a file beside the store, which is
// synced before the piece that names it is stored. Whatever no file takes goes into the store itself.

#include <filesystem>
#include <functional>

#include <holdfast/jobs/job.hpp>

#include "core/file.hpp"

namespace holdfast::command {

enum class Stream : char { output = 'o', errors = 'e' };

/// The real path of the embedded store. Empty for any other.
using StoreFile = std::filesystem::path;

/// Keeps one stream of one run of a job.
class OutputWriter {
public:
    OutputWriter(Job& job, Stream stream, StoreFile store);

    [[nodiscard]] Result<> write(std::string_view bytes);
    /// Without this, the end of the output is dropped.
    [[nodiscard]] Result<> finish();

private:
    [[nodiscard]] Result<> flush();
    void open_file();
    [[nodiscard]] bool write_to_file();
    [[nodiscard]] Result<> keep_file();

    Job& job_;
    Stream stream_;
    /// Empty once a file has been tried.
    StoreFile store_;
    std::string pending_;
    FileDescriptor folder_;
    /// It has no name until it is whole, so a crash leaves nothing behind.
    FileDescriptor file_;
    std::uint64_t file_bytes_ = 0;
};

[[nodiscard]] Stream stream_of(std::string_view piece);
/// Gives `take` the bytes that a piece stands for.
[[nodiscard]] Result<> read_piece(std::string_view piece, const StoreFile& store, const std::string& queue,
                                  const std::function<Result<>(std::string_view)>& take);
[[nodiscard]] Result<> delete_output_files(const StoreFile& store, const std::string& queue);

}  // namespace holdfast::command
