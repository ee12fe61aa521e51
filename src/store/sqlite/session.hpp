#pragma once

#include "jobs/session.hpp"
#include "store/sqlite/claims.hpp"
#include "store/sqlite/file.hpp"

namespace holdfast::detail::sqlite {

/// A failed call here has changed nothing, so a repeat needs no saved reply.
class SqliteSession final : public Session {
public:
    /// Throws BadResult.
    SqliteSession(File& file, SessionOptions options);

    [[nodiscard]] Result<ExchangeReply> exchange(const Exchange& request) override;
    void keep_alive(std::span<const Lease> leases) override;
    void wait_for_work(const std::stop_token& stop) override;
    [[nodiscard]] int liveness_descriptor() const override { return liveness_.get(); }

private:
    [[nodiscard]] std::size_t write(Transaction& tx, const Exchange& request, ExchangeReply& reply) const;
    /// Returns what `dooms_seen_` is to be once the transaction has committed.
    [[nodiscard]] std::vector<std::int64_t> look_after_active(Transaction& tx, const Claimant& claimant,
                                                              Exchange::Reclaim which,
                                                              ExchangeReply& reply) const;
    void claim_in_turn(Transaction& tx, const Claimant& claimant, const Exchange& request, std::size_t held,
                       ExchangeReply& reply) const;

    File& file_;
    const SessionOptions options_;
    const std::int64_t owner_ = Peers::new_mark();
    const FileDescriptor liveness_;
    std::uint64_t last_token_ = 0;
    Duration last_contact_{};
    std::vector<std::int64_t> dooms_seen_;
    Peers::Channels channels_ = 0;
    Peers::Rings rings_seen_ = 0;
};

}  // namespace holdfast::detail::sqlite
