// What users type. A target that needs several texts takes one from each line of its input.

#include <array>

#include <boost/json/parse.hpp>

#include <holdfast/core/backoff.hpp>
#include <holdfast/core/units.hpp>
#include <holdfast/jobs/limits.hpp>

#include "command/bytes_json.hpp"
#include "command/command_template.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "fuzz/target.hpp"
#include "http/socket.hpp"
#include "jobs/cron.hpp"
#include "jobs/json_text.hpp"
#include "jobs/tenant_limits.hpp"
#include "objects/credentials/azure_settings.hpp"
#include "objects/stores.hpp"
#include "store/redis/url.hpp"
#include "transfer/selection.hpp"

namespace holdfast::fuzzing {
namespace {

void fuzz_units(std::string_view text) {
    for (const auto& duration : {parse_duration(text), parse_iso_duration(text)}) {
        if (accepted(duration)) {
            require(accepted(validate_duration("it", *duration)));
            require(parse_duration(format_duration(*duration)) == *duration);
        }
    }
    if (const auto size = parse_size(text); accepted(size)) {
        // The text is rounded to a tenth of its unit.
        const std::uint64_t again = parse_size(format_size(*size)).value();
        require(std::max(again, *size) - std::min(again, *size) <= *size / 16);
    }
    if (const auto rate = detail::parse_rate(text); accepted(rate)) {
        require(detail::parse_rate(detail::format_rate(*rate)) == *rate);
    }
}

void fuzz_backoff(std::string_view text) {
    const auto cycle = parse_retry_cycle(text).map([](const RetryCycle& read) { return read.backoff; });
    for (const auto& backoff : {parse_backoff(text), cycle}) {
        if (accepted(backoff)) {
            require(backoff->after(1, 0) == backoff->delay);
            require(backoff->after(1000, 0.999) >= Duration{} && backoff->after(1000, 0) <= max_duration);
        }
    }
}

void fuzz_cron(std::string_view text) {
    // A zone's name leads to a file, so the input only picks one. These have skipped a day or half an hour.
    constexpr std::array zones{"UTC", "Europe/Oslo", "Australia/Lord_Howe", "Pacific/Apia", "America/Havana"};
    const std::string_view expression = take_line(text);
    const WallTime now{std::chrono::seconds{parse_number<std::uint32_t>(take_line(text)).value_or(0)}};
    const auto cron = detail::Cron::parse(expression, zones.at(text.size() % zones.size()));
    if (const auto next = accepted(cron) ? cron->next_after(now) : std::nullopt) {
        require(*next > now);
        require(cron->next_after(*next - Duration{1}) == next);
        require(cron->next_after(now + ((*next - now) / 2)) == next);
    }
}

void fuzz_json(std::string_view text) {
    boost::json::error_code error;
    boost::json::parse_options options;
    options.max_depth = limits::json_depth;
    std::ignore = boost::json::parse(text, error, {}, options);
    // Unlike Boost, we take half of a surrogate pair.
    const bool valid = accepted(detail::validate_json("it", text, text.size()));
    require(valid == !error || (valid && text.find("\\u") != std::string_view::npos));

    const std::string json = detail::json_or_bytes(text);
    require(accepted(detail::validate_json("it", json, json.size())));
    require(command::bytes_from_json(detail::bytes_to_json(text)) == text);
    accepted(command::bytes_from_json(text));
}

void fuzz_text(std::string_view text) {
    require(from_base64(to_base64(text)) == text && from_base64(text).size() <= text.size());
    require(is_utf8(to_utf8(text)) && is_utf8(text) == (to_utf8(text) == text));
    require(is_plain_line(printable(text)));
}

void fuzz_store_url(std::string_view text) {
    accepted(http::Address::parse(text));
    // A password's file is read only on a connect.
    if (detail::redis::is_redis_url(text)) {
        const auto settings = detail::redis::parse_url(text, {});
        require(!accepted(settings) ||
                (!settings->addresses.empty() && !settings->addresses[0].host.empty()));
    }
}

void fuzz_location(std::string_view text) {
    if (const auto place = objects::parse_location(text, false); accepted(place) && *place) {
        const objects::CloudPlace& at = **place;
        require((std::string(text.substr(0, 5)) + at.root.bucket + "/" + at.root.prefix + at.key)
                    .starts_with(text));
        require(at.key.find('/') == std::string::npos);
    }
}

void fuzz_azure_connection(std::string_view text) {
    const std::map<std::string, std::string> variables{
        {"AZURE_STORAGE_CONNECTION_STRING", std::string(text)}};
    if (const auto access = objects::credentials::find_azure_access({.environment = variables});
        accepted(access)) {
        require(access->key.empty() != access->sas.empty());
        require(access->endpoint.find_first_of("@?#") == std::string::npos);
    }
}

void fuzz_template(std::string_view text) {
    const std::string word(take_line(text));
    const auto words = command::fill_template({word, "{}"}, text, 1);
    require(words.size() == 2 && words[1] == text);
    require(command::has_placeholder(word) || words[0] == word);
    require(!command::quote_for_shell(words).empty());
}

void fuzz_pattern(std::string_view text) {
    const std::string_view pattern = take_line(text);
    // What matches a folder matches all that is in it.
    require(!transfer::matches(pattern, text) || transfer::matches(pattern, std::string(text) + "/more"));
    while (!text.empty()) {
        require(transfer::take_key(text).find_first_of("\r\n") == std::string_view::npos);
    }
}

}  // namespace

std::vector<Target> word_targets() {
    return {
        {"units", fuzz_units, {"1d2h30m1.5s250ms", "P1W2DT3H4M5.5S", "1.5GiB", "8191TiB", "100/1m", "3653d"}},
        {"backoff", fuzz_backoff, {"exponential:1s,cap=5m,jitter=0.5", "fixed:5s", "R3/PT5M"}},
        {"cron",
         fuzz_cron,
         {"*/5 1-3,7 * jan-mar mon-fri\n1800000000\n", "0 30 2 L * 5#2,6l\n1806190000\na",
          "@daily\n1325100000\nabc", "15 2 * * *\n1822400000\nab", "30 0 * * *\n1825500000\nabcd"}},
        {"json",
         fuzz_json,
         {R"({"a":[1,-2.5e+3,true,null,"é\u00e9\ud83d\n"],"b":{}} )", R"({"base64":"AP8="})"}},
        {"text", fuzz_text, {"aé€😀\n\x1b[0m", "aGVsbG8="}},
        {"store-url",
         fuzz_store_url,
         {"redis://user:p%40ss@[::1]:6380/2?timeout=5s&replicas=1",
          "redis+unix:///r.sock?db=1&password_file=p",
          "rediss+sentinel://a,b:1/main/3?verify=false&sentinel_password=x&ca_file=c",
          "redis+cluster://a:1,b"}},
        {"location", fuzz_location, {"s3://bucket/a/b c", "az://$web", "./s3:x"}},
        {"azure-connection",
         fuzz_azure_connection,
         {"DefaultEndpointsProtocol=https;AccountName=a;AccountKey=a2V5;EndpointSuffix=example.test",
          R"("BlobEndpoint=https://a.blob.example.test/?sv=1&sig=x%2B;")", "UseDevelopmentStorage=true",
          "BlobEndpoint=http://[::1]:1/a;SharedAccessSignature=?sig=x"}},
        {"template", fuzz_template, {"{//}/{/.}-{#}{.}{/}\n/a/b.tar.gz", "it's\n{}"}},
        {"pattern", fuzz_pattern, {"/a/**/[b-d]?*.txt\na/x/y/cat.txt", "logs/\n./x/logs/y\r\n/z"}},
    };
}

}  // namespace holdfast::fuzzing
