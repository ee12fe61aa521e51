#pragma once

// Copies among S3, Azure Blob Storage and disks. Link holdfast::transfer and holdfast::holdfast.

#include <memory>

#include <holdfast/jobs/client.hpp>
#include <holdfast/jobs/shutdown.hpp>
#include <holdfast/transfer/options.hpp>
#include <holdfast/transfer/route.hpp>

namespace holdfast::transfer {

enum class Start { started, resumed, joined, retrying };

[[nodiscard]] std::string_view to_string(Start start);

struct Summary {
    Totals totals{};
    /// By this process, repeats included.
    std::uint64_t bytes_sent = 0;
    /// Why the run ended before the transfer did. What is done is kept.
    std::optional<Error> interruption{};
    /// The reasons of the first hundred dead letters, each with its key.
    std::vector<std::string> failures{};

    [[nodiscard]] bool succeeded() const { return !interruption && totals.failed == 0; }
};

/// This process's part in one transfer.
class Copy {
public:
    /// Makes sure that both sides answer. Then it starts a transfer, or resumes or joins the unfinished one
    /// that has the same route, selection, skip rule and storage class.
    [[nodiscard]] static Result<Copy> enter(const Client& client, Route route, Options options = {});
    Copy(Copy&& other) noexcept;
    Copy& operator=(Copy&& other) noexcept;
    ~Copy();

    [[nodiscard]] const std::string& id() const;
    [[nodiscard]] Start start() const;
    /// How far it is. Any thread may ask while it runs.
    [[nodiscard]] Result<Summary> progress() const;

    /// Works until the transfer ends, is interrupted or runs out of patience. Call it once. An object's
    /// failure is in the summary; an error is the job store's.
    [[nodiscard]] Result<Summary> run(const Shutdown& shutdown = {});

private:
    struct State;
    explicit Copy(std::unique_ptr<State> state);
    std::unique_ptr<State> state_;
};

/// What a copy would do. It writes nothing, and needs no job store.
[[nodiscard]] Result<Totals> dry_run(Route route, Options options = {}, const std::stop_token& stop = {});

enum class Verification {
    stored_checksums,  ///< Files are read; objects in a cloud are not.
    download,          ///< Both sides are read.
};

/// Checks that the destination has each of the source's objects. One that is there is `unchanged`; one that
/// is missing, differs or cannot be shown to be the same has `failed`.
[[nodiscard]] Result<Totals> verify(Route route, Verification how = Verification::stored_checksums,
                                    Options options = {}, const std::stop_token& stop = {});

}  // namespace holdfast::transfer
