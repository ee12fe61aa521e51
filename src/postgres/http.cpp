#include <algorithm>

#include <fmt/core.h>

#include <holdfast/http/problem.hpp>
#include <holdfast/postgres/http.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "postgres/key_record.hpp"
#include "postgres/transaction_state.hpp"

namespace holdfast::postgres {

std::optional<std::string> unquote_key(std::string_view value) {
    if (!std::ranges::all_of(value, [](char character) { return character >= ' ' && character <= '~'; })) {
        return std::nullopt;
    }
    if (!value.starts_with('"')) {
        return value.find_first_of(" \",\\") == std::string_view::npos ? std::optional(std::string(value))
                                                                       : std::nullopt;
    }
    std::string key;
    for (std::size_t at = 1; at < value.size(); ++at) {
        if (value[at] == '"') {
            // Parameters may follow, and mean nothing here.
            return at + 1 == value.size() || value[at + 1] == ';' ? std::optional(key) : std::nullopt;
        }
        if (value[at] == '\\') {
            ++at;
            if (at == value.size() || (value[at] != '"' && value[at] != '\\')) {
                break;
            }
        }
        key += value[at];
    }
    return std::nullopt;
}

namespace {

constexpr std::string_view key_header = "Idempotency-Key";

/// A final error becomes its reply before it is stored, so that a repeat gets the same correlation id too.
Result<http::Response> final_error_as_reply(const http::Incoming& request,
                                            const std::function<Result<http::Response>()>& handle) {
    Result<http::Response> reply;
    try {
        reply = handle();
    } catch (const BadResult& thrown) {
        reply = fail(thrown.error());
    }
    if (!reply && state_after(reply, false) == KeyState::failed_final) {
        return http::problem_response(reply.error(), request.correlation_id);
    }
    return reply;
}

Result<http::Response> serve_keyed(const http::Incoming& request, const HttpKeyOptions& options,
                                   const std::function<Result<Answer>(const IdempotencyKey&)>& run) {
    const auto problem = [&](int status, std::string_view code, std::string_view detail) {
        return http::problem_response(
            {.status = status,
             .code = code,
             .detail = detail,
             .retry_after = status == 409 ? std::optional(Duration{1000}) : std::nullopt,
             .correlation_id = request.correlation_id});
    };
    const std::string tenant = options.tenant ? HOLDFAST_TRY(options.tenant(request)) : "";
    const auto count = std::ranges::count_if(
        request.headers, [](const http::Header& header) { return header.is(key_header); });
    if (count == 0) {
        return problem(400, "IDEMPOTENCY_KEY_MISSING", "this request needs an Idempotency-Key header");
    }
    const std::optional<std::string> key = unquote_key(trim(*http::find_header(request.headers, key_header)));
    if (count > 1 || !key || key->empty() || key->size() > 255) {
        return problem(400, "IDEMPOTENCY_KEY_INVALID",
                       "Idempotency-Key must be one quoted string of 1 to 255 printable ASCII characters");
    }

    const std::string fingerprint = fmt::format("{} {}\n{}", request.method, request.target, request.body);
    Result<Answer> answer =
        run({.tenant = tenant, .key = *key, .request = fingerprint, .keep = options.keep});
    if (!answer) {
        const std::string& message = answer.error().message;
        if (message == still_running_error().message) {
            return problem(409, "IDEMPOTENCY_KEY_IN_USE", message);
        }
        if (message == other_request_error().message) {
            return problem(422, "IDEMPOTENCY_KEY_REUSED", message);
        }
        return fail(std::move(answer).error());
    }
    if (answer->reply && answer->replayed) {
        answer->reply->headers.push_back({"Idempotent-Replayed", "true"});
    }
    return std::move(answer->reply);
}

}  // namespace

http::Handler idempotent(Pool pool, TransactionHandler handler, HttpKeyOptions options, Isolation isolation) {
    return [pool = std::move(pool), handler = std::move(handler), options = std::move(options),
            isolation](const http::Incoming& request) {
        const Command command = [&](Transaction& transaction) {
            return final_error_as_reply(request, [&]() -> Result<http::Response> {
                http::Response response = HOLDFAST_TRY(handler(request, transaction));
                if (response.status < 400) {
                    // What it has deferred may yet fail.
                    HOLDFAST_TRY(transaction.state().flush());
                }
                return response;
            });
        };
        return serve_keyed(request, options, [&](const IdempotencyKey& key) {
            return run_once(pool, key, command, {.deadline = request.deadline, .isolation = isolation});
        });
    };
}

http::Handler idempotent_leased(Pool pool, http::Handler handler, HttpKeyOptions options,
                                std::function<LeaseOptions(const http::Incoming&)> lease) {
    return [pool = std::move(pool), handler = std::move(handler), options = std::move(options),
            lease = std::move(lease)](const http::Incoming& request) {
        const LeasedCommand command = [&](const Deadline& deadline) {
            http::Incoming leased = request;
            leased.deadline = deadline;
            return final_error_as_reply(request, [&] { return handler(leased); });
        };
        return serve_keyed(request, options, [&](const IdempotencyKey& key) {
            LeaseOptions terms = lease ? lease(request) : LeaseOptions{};
            terms.deadline = request.deadline;
            return run_leased(pool, key, command, terms);
        });
    };
}

}  // namespace holdfast::postgres
