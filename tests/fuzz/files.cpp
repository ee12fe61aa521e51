// What users save in files.

#include <sys/mman.h>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include <holdfast/jobs/tenants.hpp>
#include <holdfast/kafka/cluster.hpp>

#include "command/lines.hpp"
#include "command/post.hpp"
#include "core/file.hpp"
#include "core/text.hpp"
#include "fuzz/target.hpp"
#include "jobs/tenant_limits.hpp"
#include "objects/credentials/aws_profiles.hpp"

namespace holdfast::fuzzing {
namespace {

/// A file that Windows has saved must read as it did before.
template <class Parse>
void require_same_from_windows(std::string_view text, Parse parse) {
    const auto read = parse(text);
    if (accepted(read) && text.find('\r') == std::string_view::npos && !text.starts_with(byte_order_mark)) {
        const auto again =
            parse(std::string(byte_order_mark) + boost::replace_all_copy(std::string(text), "\n", "\r\n"));
        require(again && *again == *read);
    }
}

void fuzz_catalog(std::string_view text) {
    accepted(policy::Catalog::parse(text, "file"));
}

void fuzz_tenant_file(std::string_view text) {
    if (const auto config = TenantConfig::parse(text, "file"); accepted(config)) {
        for (const auto& [name, tier] : config->tiers) {
            require(accepted(tier.validate()));
        }
        for (const auto& [name, settings] : config->tenants) {
            require(accepted(detail::validate_settings(settings)));
            require(settings.tier == default_tier || config->tiers.contains(settings.tier));
        }
    }
}

void fuzz_aws_file(std::string_view text) {
    require_same_from_windows(text, [](std::string_view bytes) {
        return objects::credentials::parse_aws_file(bytes).map([](const auto& sections) {
            std::map<std::string, std::map<std::string, std::string>> values;
            for (const auto& [name, section] : sections) {
                values[name] = section.values;
            }
            return values;
        });
    });
}

void fuzz_kafka_properties(std::string_view text) {
    require_same_from_windows(text, kafka::parse_properties);
}

void fuzz_header_file(std::string_view text) {
    const auto parse = [](std::string_view bytes) { return command::parse_header_file(bytes, "file"); };
    require_same_from_windows(text, parse);
    require(accepted(http::validate_headers(parse(text).value_or(http::Headers{}))));
}

Result<std::vector<std::string>> lines_in(std::string_view bytes, bool null_separated) {
    const FileDescriptor memory(::memfd_create("lines", 0));
    check(write_all(memory.get(), bytes));
    std::vector<std::string> checked;
    std::vector<std::string> kept;
    const auto into = [](std::vector<std::string>& lines) {
        return [&lines](std::string_view line) {
            require(!line.empty() && line.size() <= 40);
            lines.emplace_back(line);
            return Result<>();
        };
    };
    const auto lines =
        command::Lines::read(fmt::format("/proc/self/fd/{}", memory.get()),
                             {.null_separated = null_separated, .max_line_bytes = 40}, into(checked));
    if (!lines) {
        return fail(lines.error());
    }
    require(lines->for_each(into(kept)) && kept == checked && kept.size() == lines->size());
    return kept;
}

void fuzz_lines(std::string_view text) {
    require_same_from_windows(text, [](std::string_view bytes) { return lines_in(bytes, false); });
    accepted(lines_in(text, true));
}

constexpr std::string_view catalog_seed = R"(resilience:
  dependencies:
    a: &a
      timeout: 800ms
      deadline: PT5S
      retry: {maxAttempts: 2, backoff: exponential-jitter, delay: 1s, maxDelay: 5s, jitter: 0.5}
      hedge: {delay: 50ms, maxHedges: 2}
      circuitBreaker: {windowType: time, windowSize: 10, slowCallDuration: 1s, waitOpen: 30s}
      bulkhead: {maxConcurrentCalls: 30, maxWait: 1s}
      rateLimit: {limit: 1e3, period: 1s, burst: 5, key: tenant, shared: {whenDown: allow}}
      adaptiveLimit: {algorithm: aimd, min: 2, max: 50}
      shedding: {thresholds: [100, 50], gauge: g}
      tenants: {t: {fallback: "x"}}
    b: {<<: [*a], perTenant: true, pool: {threads: 2}, retryBudget: {ratio: 0.1}}
)";

constexpr std::string_view tenant_seed = R"(---
tiers:
  gold: &g {weight: 4, concurrency: 20, headroom: 2, rate: 200/s, burst: 9, maxBacklog: 5}
  'more':
    <<: *g
    adaptive: {of: rate, floor: 10, decrease: 0.5, hold: 1s, window: 2s, remember: true}
tenants:
  acme: {tier: gold, rate: 1/2m} # a comment
)";

}  // namespace

std::vector<Target> file_targets() {
    return {
        {"catalog", fuzz_catalog, {catalog_seed, "resilience: {dependencies: {a: {retry: {}}}}"}},
        {"tenant-file", fuzz_tenant_file, {tenant_seed, "tenants: {a: {weight: 2}}"}},
        {"aws-file",
         fuzz_aws_file,
         {"# c\n[profile \"a b\"]\nregion = 'r' ; c\ns3 =\n  addressing_style: path\n[services s]\nx=1\n "
          "more\n"}},
        {"kafka-properties",
         fuzz_kafka_properties,
         {"! c\nacks: 'all'\nsasl.jaas.config=M required \\\n username=\"u\\\"\" "
          "password=p;\nkey.serializer=x\n"}},
        {"header-file", fuzz_header_file, {"Authorization: Bearer x\n\nX-A:\tb \n"}},
        {"lines", fuzz_lines, {"a\n\n b c \n\xef\xbb\xbf{}\r\nlast"}},
    };
}

}  // namespace holdfast::fuzzing
