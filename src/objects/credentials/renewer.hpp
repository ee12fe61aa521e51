#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <holdfast/core/result.hpp>

#include "core/mutex.hpp"

namespace holdfast::objects::credentials {

/// AWS's keys, or Azure's bearer token.
struct Credential {
    std::string key_id{};
    std::string secret{};
    std::string token{};
    std::optional<WallTime> expiry{};

    bool operator==(const Credential&) const = default;
};

struct Source {
    /// For people. It holds no secret.
    std::string origin{};
    std::function<Result<Credential>()> fetch{};
    /// Whether it can only ever give the same.
    bool fixed = false;
};

/// Keeps a source's credential fresh. Thread-safe. One caller renews it, while the others go on with the old
/// one if that is still good, and otherwise wait.
class Renewer {
public:
    Renewer(Source source, const Clock& clock) : source_(std::move(source)), clock_(clock) {}

    /// Gets the first credential, with a few tries if the source is unwell.
    [[nodiscard]] Result<> start();
    /// Any error is `refused`.
    [[nodiscard]] Result<std::shared_ptr<const Credential>> current();
    /// Gives up the credential, if it still is the one that `was_refused`. False if no other is to be had.
    [[nodiscard]] bool discard(const std::function<bool(const Credential&)>& was_refused);

private:
    [[nodiscard]] Result<Credential> fetch() const;
    void renew() HOLDFAST_REQUIRES(mutex_);
    void keep(Credential credential) HOLDFAST_REQUIRES(mutex_);

    Source source_;
    const Clock& clock_;
    Mutex mutex_;
    Condition renewed_;
    std::shared_ptr<const Credential> credential_ HOLDFAST_GUARDED_BY(mutex_);
    WallTime renew_at_ HOLDFAST_GUARDED_BY(mutex_);
    WallTime good_until_ HOLDFAST_GUARDED_BY(mutex_);
    bool renewing_ HOLDFAST_GUARDED_BY(mutex_) = false;
    /// Whether the last renewal brought the same again.
    bool unchanged_ HOLDFAST_GUARDED_BY(mutex_) = false;
    /// After a renewal that brought nothing new: why, and when the source may be asked again.
    std::string fault_ HOLDFAST_GUARDED_BY(mutex_);
    SteadyTime next_try_ HOLDFAST_GUARDED_BY(mutex_);
    Duration pause_ HOLDFAST_GUARDED_BY(mutex_){};
};

}  // namespace holdfast::objects::credentials
