// What comes over HTTP, as requests and as replies, and from Kafka.

#include <array>

#include <fmt/core.h>

#include <holdfast/core/trace.hpp>
#include <holdfast/core/units.hpp>
#include <holdfast/http/problem.hpp>
#include <holdfast/objects/crc64.hpp>

#include "core/text.hpp"
#include "core/text_file.hpp"
#include "dashboard/access.hpp"
#include "dashboard/parameters.hpp"
#include "dashboard/words.hpp"
#include "fuzz/target.hpp"
#include "http/request_reader.hpp"
#include "jobs/json_text.hpp"
#include "kafka/envelope.hpp"
#include "objects/azure/metadata.hpp"
#include "objects/azure/store.hpp"
#include "objects/cloud/text.hpp"
#include "objects/credentials/aws_services.hpp"
#include "objects/credentials/azure_tokens.hpp"
#include "objects/credentials/token_service.hpp"
#include "objects/s3/store.hpp"
#include "ops/chaos_parts.hpp"
#include "postgres/key_record.hpp"

namespace holdfast::fuzzing {
namespace {

/// The whole requests in `bytes`, if those arrive `step` at a time.
std::vector<std::string> requests_in(std::string_view bytes, std::size_t step) {
    const http::ServerOptions options{.max_header_bytes = 512};
    http::RequestReader reader(
        [&](std::span<char> buffer, SteadyTime /*until*/) -> Result<std::size_t> {
            const std::size_t count = bytes.copy(buffer.data(), std::min(buffer.size(), step));
            bytes.remove_prefix(count);
            return count;
        },
        options);
    std::vector<std::string> requests;
    while (reader.await_request()) {
        const auto head = reader.read_head();
        if (!accepted(head)) {
            break;
        }
        std::string body;
        for (std::array<char, 16> buffer{}; !reader.body_is_read();) {
            const auto count = reader.read_body(buffer, {});
            if (!accepted(count)) {
                return requests;
            }
            body.append(buffer.data(), *count);
        }
        require(head->request.body_size.value_or(body.size()) == body.size());
        require(accepted(http::validate_headers(head->request.headers)));
        requests.push_back(fmt::format("{} {} {}", head->request.method, head->request.target, body));
    }
    return requests;
}

void fuzz_http_requests(std::string_view bytes) {
    require(requests_in(bytes, bytes.size()) == requests_in(bytes, 3));
}

void fuzz_http_reply(std::string_view text) {
    const int status = parse_number<std::uint16_t>(take_line(text)).value_or(503);
    http::Response response{.status = status};
    for (const char* name : {"Retry-After", "Date"}) {
        response.headers.push_back({name, std::string(take_line(text))});
    }
    response.body = text;
    const Duration wait = http::retry_after(response.headers, some_time).value_or(Duration{});
    require(wait >= Duration{} && wait <= max_duration);
    if (const auto reply = http::expect_success(response); !accepted(reply)) {
        const std::string problem = http::problem_response(reply.error(), text).body;
        require(accepted(detail::validate_json("it", problem, problem.size())));
    }
}

void fuzz_header_values(std::string_view text) {
    require(accepted(http::validate_headers({{"A", http::header_text(text)}})));
    const std::string_view first = take_line(text);
    const Trace trace = Trace::received(first, text, text);
    require(accepted(trace.validate()) && trace.id().size() == (trace.parent.empty() ? 0 : 32));
    accepted(Trace{.parent = std::string(first)}.validate());
    require(is_plain_line(postgres::unquote_key(first).value_or("")));
}

/// The method, the target, and then the body.
http::Incoming request_of(std::string_view text) {
    return {.method = std::string(take_line(text)),
            .target = std::string(take_line(text)),
            .body = std::string(text)};
}

void fuzz_dashboard(std::string_view text) {
    const http::Incoming request = request_of(text);
    if (const auto given = dashboard::Parameters::read(request, "queue ids limit age all"); accepted(given)) {
        accepted(given->text("queue"));
        accepted(given->texts("ids", 3));
        accepted(given->duration("age", {}));
        accepted(given->flag("all"));
        const auto limit = given->number_or_off("limit", 1, 200);
        require(!accepted(limit) || limit->value_or(1) - 1 < 200);
        require(is_plain_line(given->summary()));
    }
    static const auto access = dashboard::Access::create({}).value();
    const http::Headers headers{
        {"Host", request.method}, {"Origin", request.target}, {"Authorization", request.body}};
    require(access.check_site(headers) || request.target.starts_with("http://"));
    require(access.check_token(headers) || request.body.ends_with(access.token()));
    require(is_utf8(dashboard::reason_of(text)));
}

void fuzz_chaos_rules(std::string_view text) {
    ops::FaultRules rules(1, false);
    if (accepted(ops::serve_chaos_admin(rules, request_of(text)))) {
        std::string bytes = "a request";
        const ops::FaultPlan plan = rules.plan("GET", bytes, true);
        ops::Damage damage(plan, ops::Fault::Kind::cut_reply, ops::Fault::Kind::flip_reply, bytes.size());
        require(damage.apply(bytes) <= bytes.size() && plan.latency <= std::chrono::hours{1});
    }
}

void fuzz_token_reply(std::string_view text) {
    using namespace objects::credentials;
    for (const auto& credential : {aws_credential(text), bearer_token(text, Clock::system())}) {
        require(!accepted(credential) || !credential->secret.empty() || !credential->token.empty());
    }
    const auto refused = body_of(http::Response{.status = 400, .body = std::string(text)}, {"hush"});
    require(!accepted(refused) && refused.error().message.find("hush") == std::string::npos);
}

void fuzz_object_reply(std::string_view text) {
    require(!objects::reply_of({.status = 500, .body = std::string(text)}).ok());
    const auto describe = [](Result<objects::Object> object) {
        if (accepted(object)) {
            objects::interpret_metadata(*object);
            require(object->md5.empty() || object->md5.size() == 32);
        }
    };
    if (const auto listing = objects::Document::parse(text, "ListBucketResult"); accepted(listing)) {
        for (const pugi::xml_node entry : listing->root().children("Contents")) {
            describe(objects::listed_object(entry, objects::encodes_keys(*listing)));
        }
    }
    if (const auto listing = objects::Document::parse(text, "Blobs"); accepted(listing)) {
        for (const pugi::xml_node blob : listing->root().children("Blob")) {
            describe(objects::listed_blob(blob));
        }
    }
}

void fuzz_object_text(std::string_view text) {
    if (const auto time = objects::parse_time(text)) {
        require(objects::parse_time(objects::seconds_text(*time)) == time);
        require(objects::parse_time(objects::rfc3339_text(*time)) == time);
    }
    if (const auto sum = objects::crc64_from_s3(text)) {
        require(objects::crc64_from_azure(objects::crc64_to_azure(*sum)) == sum);
    }
    const std::string name = objects::from_azure_name(text);
    require(name == text || objects::to_azure_name(name) == text);
}

void fuzz_kafka_envelope(std::string_view text) {
    kafka::Record record;
    while (!text.empty()) {
        record.headers.push_back({std::string(take_line(text)), std::string(take_line(text))});
    }
    const kafka::DeadLetter letter = kafka::unwrap(record, "topic");
    static_cast<kafka::Message&>(record) = kafka::wrap(letter, "side");
    const kafka::DeadLetter again = kafka::unwrap(record, "topic");
    require(again.record.headers == letter.record.headers &&
            again.record.position == letter.record.position &&
            again.record.attempt == letter.record.attempt && again.failed_at == letter.failed_at);
    require(is_utf8(again.error) && again.error.size() <= kafka::max_error_bytes);
}

}  // namespace

std::vector<Target> network_targets() {
    return {
        {"http-requests",
         fuzz_http_requests,
         {"POST /a?b HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\nhiGET / HTTP/1.0\r\n\r\n",
          "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n3;x=y\r\nabc\r\n0\r\nA: b\r\n\r\nGET / "
          "HTTP/1.1\r\n\r\n"}},
        {"http-reply",
         fuzz_http_reply,
         {"429\n120\n\nslow down", "503\nSun, 06 Nov 1994 08:49:37 GMT\nSun Nov  6 08:49:00 1994\n{}"}},
        {"header-values",
         fuzz_header_values,
         {"00-0123456789abcdef0123456789abcdef-0123456789abcdef-01\na=b", R"("a \"key\\";p=1)", "bare-key"}},
        {"dashboard",
         fuzz_dashboard,
         {"GET\n/api?queue=a%20b+c&limit=5&age=1h&all=true",
          "[::1]:1\nhttp://[::1]:1\nBearer HTTP 404 in job-17.",
          "POST\n/api\n{\"queue\":\"q\",\"ids\":[\"1\",2],\"limit\":\"off\"}"}},
        {"chaos-rules",
         fuzz_chaos_rules,
         {"POST\n/mock-admin/chaos?statusCode=429&retryAfterSeconds=2&burstCount=3&match=a&method=GET",
          "POST\n/mock-admin/chaos/random\n{\"errorRate\":1,\"fault\":\"cut-reply\",\"offset\":3,\"skip\":0}",
          "POST\n/mock-admin/chaos?latencyMs=100"}},
        {"token-reply",
         fuzz_token_reply,
         {R"({"AccessKeyId":"a","SecretAccessKey":"s","Token":"t","Expiration":"2030-01-31T12:00:00.5+01:00"})",
          "<R><AccessKeyId>a</AccessKeyId><SecretAccessKey>s</SecretAccessKey><Code>hush</Code></R>",
          R"({"AccessKeyId":"a","SecretAccessKey":"s","Expiration":"999999999-01-31T12:00:00"})",
          R"({"access_token":"t","expires_in":3599,"expires_on":"1800000000","error_description":"no"})"}},
        {"object-reply",
         fuzz_object_reply,
         {"<ListBucketResult><EncodingType>url</EncodingType><Contents><Key>a+%41</Key><Size>1</Size><ETag>"
          "&quot;0123456789abcdef0123456789abcdef&quot;</ETag><LastModified>2030-01-31T12:00:00.000Z</"
          "LastModified>"
          "</Contents></ListBucketResult>",
          "<Blobs><Blob><Name "
          "Encoded='true'>a%2F</Name><Properties><Content-Length>0</Content-Length><Content-MD5>"
          "1B2M2Y8AsgTpgAmY7PhCfg==</Content-MD5></Properties><Metadata><hf_a_2db>v</hf_a_2db><mtime>1.5</"
          "mtime>"
          "<holdfastcrc64>AAAAAAAAAAA= 0 1800000000.5 p</holdfastcrc64></Metadata></Blob></Blobs>",
          "<Error><Code>SlowDown</Code><Message><![CDATA[a\nb]]></Message></Error>"}},
        {"object-text",
         fuzz_object_text,
         {"2030-01-31T12:00:00.25+01:00", "Sun, 06 Nov 1994 08:49:37 GMT", "-8999999999.5",
          "AAAAAAAAAAE=", "hf_a_2db"}},
        {"kafka-envelope",
         fuzz_kafka_envelope,
         {"own\nv\nholdfast-failure-time\n1800000000000\nholdfast-failure-attempts\n2\nholdfast-failure-"
          "offset\n7\n"
          "holdfast-failure-error\nno"}},
    };
}

}  // namespace holdfast::fuzzing
