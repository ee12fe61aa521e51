#pragma once

#include <array>
#include <atomic>

#include <holdfast/postgres/effects.hpp>

namespace holdfast::testing {

/// The system that one effect acts on. It holds no pointers, so processes can share it.
struct OtherSide {
    enum class Key { unseen, done, voided };
    enum class Promise { none, deduplicates, voids };

    /// A call arrives.
    Result<std::string> receive(const postgres::Effect& effect) {
        Key seen = Key::unseen;
        keys.at(effect.attempt).compare_exchange_strong(seen, Key::done);
        if (seen == Key::voided) {
            return fail(Error::conflict("voided"));
        }
        if (seen == Key::unseen || promise != Promise::deduplicates) {
            ++effects;
        }
        return "receipt";
    }

    postgres::Verdict answer(const postgres::Effect& effect) {
        using Kind = postgres::Verdict::Kind;
        Key seen = Key::unseen;
        keys.at(effect.attempt)
            .compare_exchange_strong(seen, promise == Promise::voids ? Key::voided : Key::unseen);
        if (seen == Key::done) {
            return {Kind::done, "receipt"};
        }
        return {promise == Promise::voids ? Kind::voided : Kind::not_found};
    }

    Promise promise = Promise::voids;
    std::atomic<int> effects = 0;
    /// By attempt.
    std::array<std::atomic<Key>, 1002> keys{};
};

}  // namespace holdfast::testing
