#include "command/lines.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include <fmt/core.h>

#include <holdfast/core/units.hpp>

#include "core/file.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "jobs/queue_state.hpp"
#include "jobs/slicer.hpp"

namespace holdfast::command {
namespace {

/// Cuts a stream at `separator`, holding one line at a time. `number` is that of the line being read.
Result<> cut_lines(int descriptor, char separator, std::size_t max_line_bytes, std::uint64_t& number,
                   const std::function<Result<>(std::string_view, bool terminated)>& visit) {
    std::string line;
    std::string buffer(std::size_t{64} << 10, '\0');
    for (std::uint64_t total = 0;;) {
        std::string_view chunk(buffer.data(), HOLDFAST_TRY(read_some(descriptor, buffer)));
        if (chunk.empty()) {
            return visit(line, false);
        }
        total += chunk.size();
        if (total > Lines::max_bytes || number > Lines::max_lines) {
            return fail(Error::invalid_input(fmt::format("the input is over the limit of {} lines or {}",
                                                         Lines::max_lines, format_size(Lines::max_bytes))));
        }
        for (auto end = chunk.find(separator); end != std::string_view::npos; end = chunk.find(separator)) {
            HOLDFAST_TRY(visit(line.append(chunk.substr(0, end)), true));
            chunk.remove_prefix(end + 1);
            line.clear();
            ++number;
        }
        // The slack is for what is dropped from a line. This only stops the reading; `visit` refuses.
        if (line.append(chunk).size() > max_line_bytes + byte_order_mark.size() + 1) {
            return visit(line, false);
        }
    }
}

/// The line as it would be in a clean file.
Result<std::string_view> clean_line(std::string_view line, bool first, bool terminated) {
    if (first && (line.starts_with("\xff\xfe") || line.starts_with("\xfe\xff"))) {
        return fail(Error::invalid_input("the input is UTF-16; save it as UTF-8"));
    }
    if (line.find('\0') != std::string_view::npos) {
        return fail(Error::invalid_input(
            "it holds a NUL byte; the input is not UTF-8 text, or is NUL-separated (for `run`, use -0)"));
    }
    // Files that were joined with `cat` have a mark on later lines too.
    line = without_byte_order_mark(line);
    line.remove_suffix(line.ends_with('\r') ? 1 : 0);
    if (first && !terminated && line.find('\r') != std::string_view::npos) {
        return fail(
            Error::invalid_input("the lines seem to end in CR alone; save the input with LF or CRLF"));
    }
    return line;
}

Error spool_error() {
    return system_error("cannot keep the input in a temporary file (see TMPDIR)", errno);
}

}  // namespace

Result<Lines> Lines::read(const std::string& path, const LineFormat& format, const Visit& check) {
    const std::string name = path == "-" ? "stdin" : printable(path);
    const FileDescriptor file(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (std::error_code ignored; !file || (path != "-" && std::filesystem::is_directory(path, ignored))) {
        return fail(Error::invalid_input(system_error("cannot read " + name, file ? EISDIR : errno).message));
    }
    Lines lines;
    std::string spool = environment_variable("TMPDIR").value_or("/tmp") + "/holdfast-XXXXXX";
    lines.file_.reset(::fdopen(::mkostemp(spool.data(), O_CLOEXEC), "w+"));
    if (!lines.file_ || ::unlink(spool.c_str()) != 0) {
        return fail(spool_error());
    }
    std::uint64_t number = 1;
    const auto take = [&](std::string_view raw, bool terminated) -> Result<> {
        const std::string_view line =
            format.null_separated ? raw : HOLDFAST_TRY(clean_line(raw, number == 1, terminated));
        if (line.size() > format.max_line_bytes) {
            return fail(
                Error::invalid_input("it is over the limit of " + format_size(format.max_line_bytes)));
        }
        if ((format.null_separated ? line : trim(line)).empty()) {
            return {};
        }
        HOLDFAST_TRY(check(line));
        return lines.keep(line);
    };
    if (auto cut =
            cut_lines(file.get(), format.null_separated ? '\0' : '\n', format.max_line_bytes, number, take);
        !cut) {
        return fail(cut.error().within(fmt::format("{}, line {}", name, number)));
    }
    return std::fflush(lines.file_.get()) == 0 ? Result<Lines>(std::move(lines)) : fail(spool_error());
}

Result<> Lines::keep(std::string_view line) {
    ++size_;
    const bool kept =
        std::fwrite(line.data(), line.size(), 1, file_.get()) == 1 && std::fputc('\0', file_.get()) != EOF;
    return kept ? Result<>() : fail(spool_error());
}

Result<> Lines::for_each(const Visit& visit) const {
    const int descriptor = ::fileno(file_.get());
    ::lseek(descriptor, 0, SEEK_SET);
    std::uint64_t number = 0;
    return cut_lines(descriptor, '\0', max_bytes, number, [&](std::string_view line, bool terminated) {
        return terminated ? visit(line) : Result<>();
    });
}

Result<> add_lines(const Queue& queue, const Lines& lines,
                   const std::function<JobSpec(std::string_view, std::uint64_t)>& make,
                   const std::function<void(const std::vector<std::string>&)>& added) {
    detail::Slicer slicer(*HOLDFAST_TRY(queue.state().store()), lines.size());
    std::uint64_t number = 0;
    return lines.for_each([&](std::string_view line) -> Result<> {
        const auto ids = HOLDFAST_TRY(slicer.add(detail::make_job(queue.name(), make(line, ++number))));
        if (!ids.empty()) {
            added(ids);
        }
        return {};
    });
}

}  // namespace holdfast::command
