#pragma once

#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

#include <boost/asio/awaitable.hpp>

#include <holdfast/policy/pipeline.hpp>

namespace holdfast::policy {
namespace detail {

using AsyncBody = std::function<boost::asio::awaitable<std::optional<Error>>(const Attempt&, Won)>;

boost::asio::awaitable<std::optional<Error>> execute_async(Pipeline pipeline, Call call, AsyncBody body);

template <class R, class Work>
boost::asio::awaitable<std::optional<Error>> offer_async(Keeper<R>* keeper, Work* work,
                                                         const Attempt* attempt, Won won) {
    co_return keeper->offer(co_await (*work)(*attempt), won);
}

}  // namespace detail

/// `Pipeline::run` for a `work(const Attempt&)` that returns `awaitable<Result<T>>`. No wait blocks a thread.
///
/// The work runs on a strand of the caller's executor. It is cancelled at its deadline, by `call.stop`, when
/// the caller is cancelled, and when another attempt has won. A call made within an attempt names it as
/// `call.parent`.
template <class Work, class R = typename std::invoke_result_t<Work&, const Attempt&>::value_type>
[[nodiscard]] boost::asio::awaitable<R> run_async(Pipeline pipeline, Call call, Work work) {
    detail::Keeper<R> keeper;
    detail::AsyncBody body = [&](const Attempt& attempt, detail::Won won) {
        return detail::offer_async(&keeper, &work, &attempt, won);
    };
    co_return keeper.take(
        co_await detail::execute_async(std::move(pipeline), std::move(call), std::move(body)));
}

}  // namespace holdfast::policy
