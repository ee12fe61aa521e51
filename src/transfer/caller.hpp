#pragma once

#include "transfer/context.hpp"

namespace holdfast::transfer {

/// Makes one job's calls to the object stores. It waits out whatever is the store's trouble, so an error that
/// it returns is the object's own, or else `throttled` (try other objects first) or `cancelled`.
class Caller {
public:
    enum class Load { request, chunk };

    /// `key` names the work in the transfer's `Health`.
    Caller(Context& context, std::string key, std::stop_token stop);

    [[nodiscard]] Context& context() const { return context_; }
    [[nodiscard]] const std::stop_token& stop() const { return stop_; }

    /// `work` takes an `objects::Control`, and must be safe to repeat.
    template <class Work>
    [[nodiscard]] auto call(Side& side, Work work, Load load = Load::request) {
        decltype(work(objects::Control{})) result;
        const Result<> settled = persist(side, load, [&](const objects::Control& control) -> Result<> {
            result = work(control);
            return result ? Result<>() : fail(result.error());
        });
        return settled ? std::move(result) : decltype(result)(fail(settled.error()));
    }

    /// For work that is no job of its own: makes the attempts that the engine would.
    template <class Work>
    [[nodiscard]] auto with_attempts(Work work) {
        auto result = work();
        for (std::uint32_t attempts = 1; !result && waited_to_retry(result.error(), attempts);) {
            result = work();
        }
        return result;
    }

    /// `key` is the source's.
    [[nodiscard]] Result<std::optional<objects::Object>> stat(Side& side, const std::string& key);
    [[nodiscard]] Result<objects::Reading> read(Side& side, const objects::Object& object,
                                                std::uint64_t offset, std::span<char> buffer);
    [[nodiscard]] objects::Control control_for(const Side& side) const;

    /// Says that the work is done. `retried` is whether an earlier attempt at it failed.
    void succeeded(bool retried = false);

private:
    [[nodiscard]] Result<> persist(Side& side, Load load,
                                   const std::function<Result<>(const objects::Control&)>& work);
    [[nodiscard]] Result<> sit_out(const Side& side, const Error& error, std::uint32_t failures);
    [[nodiscard]] bool waited_to_retry(const Error& error, std::uint32_t& attempts);

    Context& context_;
    const std::string key_;
    const std::stop_token stop_;
    bool has_failed_ = false;
};

/// Fails unless both sides answer and the source exists. It does not wait for a side that cannot be reached.
[[nodiscard]] Result<> make_contact(Context& context, const std::stop_token& stop);

}  // namespace holdfast::transfer
