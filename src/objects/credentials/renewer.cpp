#include "objects/credentials/renewer.hpp"

#include <algorithm>
#include <thread>

#include <holdfast/core/log.hpp>

#include "core/try.hpp"

namespace holdfast::objects::credentials {
namespace {

constexpr Duration renewal_margin = std::chrono::minutes{5};
constexpr Duration shortest_pause = std::chrono::seconds{1};
constexpr Duration longest_pause = std::chrono::seconds{30};

}  // namespace

Result<Credential> Renewer::fetch() const {
    auto credential = source_.fetch();
    if (!credential) {
        return fail(credential.error().within("cannot get credentials from " + source_.origin));
    }
    return credential;
}

Result<> Renewer::start() {
    auto credential = fetch();
    for (const Duration pause : {Duration{200}, Duration{1000}}) {
        if (!credential && credential.error().kind == ErrorKind::transient) {
            std::this_thread::sleep_for(pause);
            credential = fetch();
        }
    }
    const Lock lock(mutex_);
    keep(HOLDFAST_TRY(std::move(credential)));
    return {};
}

void Renewer::keep(Credential credential) {
    const WallTime now = clock_.wall();
    renew_at_ = good_until_ = WallTime::max();
    if (credential.expiry) {
        // If a new one seems to have expired, our clock may be what is wrong. The server will say.
        good_until_ = *credential.expiry > now ? *credential.expiry : now + longest_pause;
        renew_at_ = good_until_ - std::min(renewal_margin, (good_until_ - now) / 2);
    }
    credential_ = std::make_shared<const Credential>(std::move(credential));
}

void Renewer::renew() {
    renewing_ = true;
    Result<Credential> fresh;
    {
        const Unlock unlock(mutex_);
        try {
            fresh = fetch();
        } catch (const std::exception& thrown) {
            fresh = fail(Error::transient(thrown.what()));
        }
    }
    renewing_ = false;
    renewed_.notify_all();

    unchanged_ = fresh && *fresh == *credential_;
    pause_ = fresh && !unchanged_ ? Duration{} : std::clamp(2 * pause_, shortest_pause, longest_pause);
    next_try_ = clock_.steady() + pause_;
    if (fresh) {
        fault_ = "the credential has expired, and there is no newer one in " + source_.origin;
        keep(*std::move(fresh));
    } else {
        fault_ = fresh.error().message;
        log(LogLevel::warning, "cannot renew a credential", {{"error", fault_}});
    }
}

Result<std::shared_ptr<const Credential>> Renewer::current() {
    const Lock lock(mutex_);
    if (!renewing_ && clock_.wall() >= renew_at_ && clock_.steady() >= next_try_) {
        renew();
    }
    while (clock_.wall() >= good_until_) {
        if (!renewing_) {
            const auto wait = std::chrono::ceil<Duration>(next_try_ - clock_.steady());
            return fail(Error::refused(fault_, std::max(wait, Duration{1})));
        }
        renewed_.wait(mutex_);
    }
    return credential_;
}

bool Renewer::discard(const std::function<bool(const Credential&)>& was_refused) {
    const Lock lock(mutex_);
    if (source_.fixed || !was_refused(*credential_)) {
        return !source_.fixed;
    }
    renew_at_ = WallTime::min();
    // It may be mistyped rather than old. So it stays in use, and the user gets to see the server's reason.
    if (unchanged_ && clock_.steady() < next_try_) {
        return false;
    }
    good_until_ = WallTime::min();
    return true;
}

}  // namespace holdfast::objects::credentials
