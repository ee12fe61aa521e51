#pragma once

// Typed payloads, for programs that use nlohmann/json.

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <nlohmann/json.hpp>

#include <holdfast/jobs/handler.hpp>

namespace holdfast {

/// `value` as JSON text, for a payload or a result.
template <class T>
[[nodiscard]] Result<std::string> encode_json(const T& value) {
    try {
        return nlohmann::json(value).dump();
    } catch (const nlohmann::json::exception& error) {
        return fail(Error::invalid_input(error.what()).within("cannot encode the value"));
    }
}

template <class T>
[[nodiscard]] Result<T> decode_json(std::string_view text) {
    try {
        return nlohmann::json::parse(text).get<T>();
    } catch (const std::exception& error) {
        return fail(Error::invalid_input(error.what()));
    }
}

/// Makes a plain or coroutine handler of one that takes `(Job&, Payload)`. A job whose payload does not
/// decode fails at once.
template <class Payload, class Callable>
[[nodiscard]] auto typed(Callable handler) {
    using Return = std::invoke_result_t<const Callable&, Job&, Payload>;
    return [handler = std::move(handler)](Job& job) -> Return {
        auto payload = decode_json<Payload>(job.data());
        if (!payload) {
            return detail::HandlerKind<Return>::failure(payload.error().within("cannot decode the payload"));
        }
        // A coroutine may take the payload by reference, so it must live for as long as the call does.
        auto kept = std::make_shared<Payload>(*std::move(payload));
        return detail::HandlerKind<Return>::keeping(kept, handler(job, std::move(*kept)));
    };
}

}  // namespace holdfast
