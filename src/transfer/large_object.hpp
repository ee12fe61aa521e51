#pragma once

#include "transfer/chunks.hpp"
#include "transfer/work.hpp"

namespace holdfast::transfer {

/// The flow of one object that goes in chunks: begin an upload, add the chunks' jobs, check, commit. Each run
/// of its job takes it as far as it can go without waiting.
class LargeObject {
public:
    LargeObject(Work& work, Job& job, Caller& caller, Plan plan)
        : work_(work), context_(work.context), job_(job), caller_(caller), plan_(std::move(plan)) {}

    [[nodiscard]] const Plan& plan() const { return plan_; }
    /// `source` must be all that `stat` says.
    void aim_at(objects::Object source, std::optional<std::string> replaces);

    /// None while chunks are on their way. After an error none is.
    [[nodiscard]] Result<std::optional<ObjectReport::Evidence>> advance();
    /// Frees the upload, and forgets the object. With `for_good` its setbacks are forgotten too.
    [[nodiscard]] Result<> discard(bool for_good);
    /// Counts a setback, and fails with `cause` if there have been too many.
    [[nodiscard]] Result<> suffer(const Error& cause);

private:
    using Progress = std::optional<ObjectReport::Evidence>;

    [[nodiscard]] Result<> begin();
    [[nodiscard]] Result<> send(std::span<const std::uint32_t> indexes,
                                std::span<const objects::Chunk> staged = {});
    [[nodiscard]] Result<Progress> after_failed_chunk(const std::vector<ChunkRecord>& records);
    [[nodiscard]] Result<Progress> finish(const std::vector<objects::Chunk>& chunks);
    [[nodiscard]] Result<std::optional<objects::Written>> commit(const std::vector<objects::Chunk>& chunks);
    [[nodiscard]] Result<bool> resend_missing(const std::vector<objects::Chunk>& chunks);
    [[nodiscard]] Result<> start_over(const Error& cause);
    [[nodiscard]] Result<> check_source();
    [[nodiscard]] Result<> check_destination();
    [[nodiscard]] objects::Write write() const;

    Work& work_;
    Context& context_;
    Job& job_;
    Caller& caller_;
    Plan plan_;
};

/// Frees the plan's upload, and any that it began without learning their ids.
[[nodiscard]] Result<> free_uploads(objects::ObjectStore& store, const std::string& key, const Plan& plan,
                                    const objects::Control& control);

/// Frees the uploads of all of a transfer's jobs. `destination` is as the transfer had it.
[[nodiscard]] Result<> free_uploads(const Queues& queues,
                                    const std::function<Result<objects::Location>()>& destination);

}  // namespace holdfast::transfer
