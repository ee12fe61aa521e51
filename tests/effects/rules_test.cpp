// The rules alone, under every order in which calls, checks and their answers can overtake each other.

#include "postgres/effects/rules.hpp"

#include <random>

#include "effects/fixture.hpp"
#include "support/seed.hpp"

namespace holdfast::testing {
namespace {

class Interleaving {
public:
    Interleaving(OtherSide::Promise promise, std::mt19937_64& random) : random_(random) {
        other.promise = promise;
        options_.deduplicates = promise == OtherSide::Promise::deduplicates;
    }

    void step() {
        switch (random_() % 8) {
            case 0:
                call();
                break;
            case 1:
                ask();
                break;
            case 2:
                row.now += 20s;
                std::ignore = effects::expire(row, options_);
                break;
            case 3:
                std::ignore = effects::apply_repair(row, {.action = Repair::Action::retry});
                break;
            default:
                deliver();
        }
    }

    /// Lets one of the messages that are under way arrive. False if there is none.
    bool deliver() {
        if (under_way_.empty()) {
            return false;
        }
        std::swap(under_way_[random_() % under_way_.size()], under_way_.back());
        const std::function<void()> arrive = std::move(under_way_.back());
        under_way_.pop_back();
        arrive();
        return true;
    }

    effects::EffectRow row;
    OtherSide other;

private:
    void call() {
        if (!effects::begin_call(row, options_)) {
            return;
        }
        const auto reply = [this, began = row](const Result<std::string>& answer) {
            under_way_.emplace_back([this, began, answer] {
                std::ignore = effects::end_call(row, began, answer, false, options_);
            });
        };
        const auto fate = random_() % 4;
        if (fate == 0) {
            reply(fail(Error::transient("not sent")));
            return;
        }
        if (fate == 1) {
            reply(fail(Error::timed_out("slow")));
        }
        under_way_.emplace_back([this, began = row, fate, reply] {
            const Result<std::string> answer = other.receive(began);
            if (fate == 2) {
                reply(answer);
            }
        });
    }

    void ask() {
        if (effects::begin_check(row, true, options_)) {
            under_way_.emplace_back([this, began = row] {
                under_way_.emplace_back([this, began, verdict = other.answer(began)] {
                    std::ignore = effects::end_check(row, began, verdict, options_);
                });
            });
        }
    }

    std::mt19937_64& random_;
    EffectOptions options_{.timeout = 1s, .max_checks = 2};
    std::vector<std::function<void()>> under_way_;
};

TEST(EffectRules, NoOrderOfEventsCausesASecondEffect) {
    std::mt19937_64 random(test_seed(7));
    for (const auto promise :
         {OtherSide::Promise::none, OtherSide::Promise::deduplicates, OtherSide::Promise::voids}) {
        int sent_again = 0;
        for (int life = 0; life < 3000; ++life) {
            Interleaving world(promise, random);
            for (int steps = 0; steps < 80; ++steps) {
                world.step();
            }
            while (world.deliver()) {
            }
            ASSERT_LE(world.other.effects, 1) << life;
            ASSERT_TRUE(world.row.state != EffectState::confirmed || world.other.effects == 1) << life;
            sent_again += world.row.lost_calls > 0 && world.row.calls > 1 ? 1 : 0;
        }
        EXPECT_GT(sent_again, 100);
    }
}

TEST(EffectRules, ALateAnswerThatContradictsAnOperatorIsAnIncident) {
    for (const auto action : {Repair::Action::reject, Repair::Action::resend}) {
        const EffectOptions options;
        effects::EffectRow row;
        ASSERT_TRUE(effects::begin_call(row, options));
        const effects::EffectRow slow = row;
        row.state = EffectState::incident;
        ASSERT_TRUE(succeeds(effects::apply_repair(row, {.action = action})));
        if (effects::begin_call(row, options)) {
            std::ignore = effects::end_call(row, effects::EffectRow(row), "second", false, options);
            ASSERT_EQ(row.state, EffectState::confirmed);
        }
        std::ignore = effects::end_call(row, slow, "first", false, options);
        EXPECT_EQ(row.state, EffectState::incident);
        EXPECT_THAT(row.outcome, HasSubstr("first"));
    }
}

}  // namespace
}  // namespace holdfast::testing
