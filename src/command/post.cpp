#include "command/post.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <holdfast/http/webhook.hpp>
#include <holdfast/jobs/client.hpp>

#include "command/bytes_json.hpp"
#include "command/origins.hpp"
#include "core/file.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "core/try.hpp"
#include "jobs/running_job.hpp"

namespace holdfast::command {

Result<http::Headers> parse_header_file(std::string_view bytes, std::string_view file_name) {
    const std::string name = printable(file_name, 1000);
    std::string_view text =
        HOLDFAST_TRY(file_text(bytes).map_error([&](const Error& error) { return error.within(name); }));
    http::Headers headers;
    for (std::size_t number = 1; !text.empty(); ++number) {
        const std::string_view line = take_line(text);
        if (trim(line).empty()) {
            continue;
        }
        const std::size_t colon = line.find(':');
        headers.push_back({std::string(line.substr(0, colon)), std::string(trim(line.substr(colon + 1)))});
        if (colon == std::string_view::npos || !http::validate_headers({headers.back()})) {
            // Any part of the line may be a secret.
            return fail(
                Error::invalid_input(fmt::format("{}:{}: not a header like 'Name: value'", name, number)));
        }
    }
    return headers;
}

Result<http::Headers> read_header_file(const std::string& path) {
    return parse_header_file(HOLDFAST_TRY(read_small_file(path, 64 << 10)), path);
}

Result<http::Headers> PostOptions::headers() const {
    return header_file.empty() ? http::Headers() : read_header_file(header_file);
}

namespace {

Result<Origin> origin_in_time(Origins& origins, const Job& job) {
    const SteadyTime began = std::chrono::steady_clock::now();
    Origin origin = HOLDFAST_TRY(origins.of(job));
    // The job's timeout runs meanwhile, and the endpoint must not be blamed for a wait for the store.
    const Duration timeout = job.options().timeout;
    const Duration patience = std::max(timeout / 2, Duration{100});
    if (timeout > Duration{} && std::chrono::steady_clock::now() - began > patience) {
        return fail(Error::timed_out("the store took over half of the job's timeout"));
    }
    return origin;
}

/// An endpoint, and the policies that guard it.
struct Target {
    http::Webhook webhook;
    std::optional<policy::Catalog> policies;
    std::string dependency;
};

Result<std::string> deliver_guarded(const Target& target, const Job& job, const http::Delivery& delivery) {
    const std::string& tenant = job.options().tenant;
    const policy::Call call{.operation = job.name(),
                            .idempotent = true,
                            .tenant = tenant,
                            .correlation_id = job.options().trace.correlation_id,
                            .priority = job.options().priority,
                            .deadline = delivery.deadline,
                            .stop = delivery.stop};
    const policy::Pipeline pipeline = HOLDFAST_TRY(target.policies->pipeline(target.dependency, tenant));
    return pipeline.run(call, [&](const policy::Attempt& attempt) {
        http::Delivery one = delivery;
        one.deadline = attempt.deadline();
        one.stop = attempt.stop_token();
        auto reply = target.webhook.deliver(one);
        // A retry here would put off the cooldown that the tenant's other jobs must keep.
        if (!reply && reply.error().kind == ErrorKind::throttled && !tenant.empty()) {
            reply.error().retried = true;
        }
        return reply;
    });
}

/// Empty if there are no policies.
Result<std::string> chosen_dependency(const PostOptions& options) {
    const auto names = options.policies ? options.policies->dependencies() : std::vector<std::string>();
    if (options.dependency.empty() && names.size() > 1) {
        return fail(Error::invalid_input("the config has several dependencies; name one with --dependency"));
    }
    std::string name = options.dependency.empty() && !names.empty() ? names.front() : options.dependency;
    if (!name.empty()) {
        HOLDFAST_TRY(options.policies.value().pipeline(name));
    }
    return name;
}

JobResult post_job(const Target& target, Origins& origins, const Job& job) {
    const Duration timeout = job.options().timeout;
    const Deadline deadline = timeout > Duration{} ? Deadline::after(timeout) : Deadline();
    const auto origin = origin_in_time(origins, job);
    if (!origin) {
        return fail(Error::refused(origin.error().within("not posted").message));
    }
    const http::Delivery delivery{.store_id = origin->store_id,
                                  .queue = job.queue().name(),
                                  .job_id = job.id(),
                                  .created = origin->created,
                                  .name = job.name(),
                                  .attempt = job.attempt(),
                                  .payload = job.data(),
                                  .deadline = deadline,
                                  .stop = job.abort_token()};
    return (target.dependency.empty() ? target.webhook.deliver(delivery)
                                      : deliver_guarded(target, job, delivery))
        .map(json_or_bytes);
}

}  // namespace

Result<PlainHandler> post_handler(const PostOptions& options, std::size_t concurrency) {
    http::Headers headers = HOLDFAST_TRY(options.headers());
    // Like a command, an endpoint may take as long as the job's timeout allows.
    http::ClientOptions client{.stall_timeout = max_duration,
                               .total_timeout = max_duration,
                               .max_body_bytes = limits::payload_bytes,
                               .ca_file = options.ca_file};
    client.max_idle = std::max(client.max_idle, static_cast<std::uint32_t>(concurrency));
    std::string dependency = HOLDFAST_TRY(chosen_dependency(options));
    http::Webhook webhook = HOLDFAST_TRY(http::Webhook::create(options.url, std::move(headers), client));
    auto target =
        std::make_shared<const Target>(Target{std::move(webhook), options.policies, std::move(dependency)});
    return [target = std::move(target), origins = std::make_shared<Origins>()](Job& job) {
        JobResult result = post_job(*target, *origins, job);
        // Nothing was posted, so the job is postponed even if its timeout has passed meanwhile.
        if (!result && result.error().kind == ErrorKind::refused) {
            dynamic_cast<detail::RunningJob&>(job).disregard_timeout();
        }
        return result;
    };
}

}  // namespace holdfast::command
