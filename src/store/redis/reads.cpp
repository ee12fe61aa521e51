#include "store/redis/reads.hpp"

#include <algorithm>
#include <set>

#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include "core/text.hpp"
#include "jobs/options_json.hpp"

namespace holdfast::detail::redis {
namespace {

/// The most jobs that one script reads.
constexpr std::size_t jobs_per_read = 200;

void ask_for_fields(QueueCall& call, bool brief) {
    boost::json::array& fields = call.request["fields"].emplace_array();
    fields = {"name",      "failedReason", "atm",        "stc",       "hf:output",
              "timestamp", "processedOn",  "finishedOn", "parentKey", "opts"};
    if (!brief) {
        fields.insert(fields.end(), {"data", "returnvalue", "hf:checkpoint", "progress"});
    }
}

}  // namespace

JobRecord read_record(const Keyspace& keyspace, const Value& entry) {
    const Value fields = entry[4];
    JobRecord job{.id = std::string(entry[0].text()),
                  .name = std::string(fields[0].text()),
                  .state = parse_job_state(entry[1].text()).value_or(JobState::waiting),
                  .attempts_made = fields[2].count<std::uint32_t>(),
                  .crashes = fields[3].count<std::uint32_t>(),
                  .output_pieces = fields[4].count<std::uint64_t>(),
                  .created_at = fields[5].optional_time().value_or(WallTime{}),
                  .started_at = fields[6].optional_time(),
                  .finished_at = fields[7].optional_time(),
                  .position = std::string(entry[3].text())};
    // BullMQ leaves the last failure on a job that then completes.
    job.error = job.state == JobState::completed ? std::nullopt : fields[1].optional_text();
    if (job.state == JobState::delayed) {
        job.due_at = WallTime{Duration{entry[2].number() / 4096}};
    }
    if (!fields[8].is_nil()) {
        job.parent = keyspace.job_at(fields[8].text());
    }
    if (const std::string_view options = fields[9].text(); options.find(R"("tenant")") != std::string::npos) {
        job.tenant = decode_options(options).value_or(JobOptions{}).tenant;
    }
    if (fields.size() > 10) {
        job.data = fields[10].text();
        job.options = fields[9].optional_text().value_or("{}");
        job.result = fields[11].optional_text();
        job.checkpoint = fields[12].optional_text();
        job.progress = fields[13].optional_text();
    }
    return job;
}

namespace {

/// A position is "PART INDEX SCORE ID".
void ask_for_page(QueueCall& call, const JobQuery& query, std::string_view after, std::size_t limit) {
    boost::json::array& parts = call.request["parts"].emplace_array();
    if (query.state != JobState::waiting) {
        parts.emplace_back(to_string(query.state));
    } else if (query.tenant.empty()) {
        parts = {"paused", "wait", "prioritized"};
    } else {
        parts.emplace_back("prioritized");
    }
    if (!query.tenant.empty()) {
        call.request["tenant"] = query.tenant;
    }
    if (query.reverse) {
        std::ranges::reverse(parts);
        call.request["reverse"] = true;
    }
    call.request["limit"] = limit;
    if (after.empty()) {
        return;
    }
    const auto words = split(after, ' ');
    const auto part = parse_number<std::size_t>(words[0]).value_or(0);
    if (words.size() < 4 || part == 0 || part > parts.size() || !parse_number<std::uint32_t>(words[1]) ||
        !parse_number<double>(words[2])) {
        throw BadResult(Error::invalid_input("`after` is not the position of a job in this queue and state"));
    }
    call.request["after"] = {{"part", part},
                             {"index", *parse_number<std::uint32_t>(words[1])},
                             {"score", words[2]},
                             {"id", std::string_view(words[3].begin(), after.end())}};
}

std::string glob_literal(std::string_view text) {
    std::string pattern;
    for (const char character : text) {
        pattern.append(std::string_view("*?[]\\").find(character) == std::string_view::npos ? "" : "\\")
            .append(1, character);
    }
    return pattern;
}

}  // namespace

std::vector<std::string> list_queues(Keyspace& keyspace) {
    // BullMQ keeps no list of queues.
    constexpr std::string_view ending = ":meta";
    const std::string pattern = fmt::format("{}:*{}", glob_literal(keyspace.prefix()), ending);
    std::set<std::string> names;
    for (const Slot node : keyspace.link.nodes().primaries(keyspace.link.patience())) {
        std::string cursor = "0";
        do {
            // Each call of every other client may have to wait for one step.
            const Reply page = keyspace.link.run(node, {"SCAN", cursor, "MATCH", pattern, "COUNT", "1000"});
            cursor = page[0].text();
            for (std::size_t index = 0; index < page[1].size(); ++index) {
                if (const JobRef key = keyspace.job_at(page[1][index].text());
                    key.id == ending.substr(1) && !key.queue.empty()) {
                    names.insert(key.queue);
                }
            }
        } while (cursor != "0");
    }
    return {names.begin(), names.end()};
}

QueueStatus read_status(Keyspace& keyspace, const std::string& queue) {
    const Reply reply = keyspace.link.run(QueueCall(keyspace, "read_status", Effect::reads, queue));
    QueueStatus status{
        .scheduled = reply[6].count<std::uint64_t>(),
        .paused = reply[7].number() == 1,
        .concurrency = reply[8].count<std::uint32_t>(),
        .rate = {.max = reply[9].count<std::uint32_t>(), .window = Duration{reply[10].number()}},
        .probing = reply[11].number() == 1};
    for (std::size_t index = 0; std::uint64_t& count : status.counts) {
        count = reply[index++].count<std::uint64_t>();
    }
    return status;
}

std::vector<std::optional<JobRecord>> get_jobs(Keyspace& keyspace, const std::string& queue,
                                               std::span<const std::string> ids, bool brief) {
    std::vector<std::optional<JobRecord>> jobs;
    while (jobs.size() < ids.size()) {
        QueueCall call(keyspace, "read_jobs", Effect::reads, queue);
        ask_for_fields(call, brief);
        for (const std::string& id :
             ids.subspan(jobs.size(), std::min(ids.size() - jobs.size(), jobs_per_read))) {
            call.add_text(id);
        }
        const Reply reply = keyspace.link.run(call);
        for (std::size_t index = 0; index < std::max<std::size_t>(reply.size(), 1); ++index) {
            jobs.push_back(reply[index].is_nil() ? std::nullopt
                                                 : std::optional(read_record(keyspace, reply[index])));
        }
    }
    return jobs;
}

std::vector<std::optional<WallTime>> read_creation_times(Keyspace& keyspace, const std::string& queue,
                                                         std::span<const std::string> ids) {
    if (ids.size() == 1) {
        // A script would take twice as long.
        return {keyspace.run_on_key({"HGET", keyspace.queue_keys(queue) + ids.front(), "timestamp"})
                    .optional_time()};
    }
    QueueCall call(keyspace, "read_times", Effect::reads, queue);
    for (const std::string& id : ids) {
        call.add_text(id);
    }
    const Reply reply = keyspace.link.run(call);
    std::vector<std::optional<WallTime>> times(ids.size());
    for (std::size_t index = 0; index < times.size(); ++index) {
        times[index] = reply[index].optional_time();
    }
    return times;
}

std::vector<JobRecord> list_jobs(Keyspace& keyspace, const std::string& queue, const JobQuery& query) {
    std::vector<JobRecord> jobs;
    std::string after = query.after;
    bool skipping = false;
    for (bool full = true; full && jobs.size() < query.limit;) {
        const std::size_t limit =
            skipping ? jobs_per_read : std::min(query.limit - jobs.size(), jobs_per_read);
        QueueCall call(keyspace, "read_jobs", Effect::reads, queue);
        ask_for_fields(call, query.brief);
        ask_for_page(call, query, after, limit);
        const Reply reply = keyspace.link.run(call);
        for (std::size_t index = 0; index < reply.size() && jobs.size() < query.limit; ++index) {
            skipping = reply[index][1].is_nil();
            if (!skipping) {
                jobs.push_back(read_record(keyspace, reply[index]));
            }
            after = reply[index][3].text();
        }
        full = reply.size() == limit;
    }
    return jobs;
}

JobHistory read_history(Keyspace& keyspace, const JobRef& job) {
    const std::string key = keyspace.queue_keys(job.queue) + job.id;
    JobHistory history;
    for (bool more = true; more;) {
        constexpr std::size_t lines_per_read = 1000;
        const std::size_t first = history.logs.size();
        const Reply lines = keyspace.run_on_key(
            {"LRANGE", key + ":logs", std::to_string(first), std::to_string(first + lines_per_read - 1)});
        for (std::size_t index = 0; index < lines.size(); ++index) {
            history.logs.emplace_back(lines[index].text());
        }
        more = lines.size() == lines_per_read;
    }
    boost::json::error_code ignored;
    const boost::json::value failures =
        boost::json::parse(keyspace.run_on_key({"HGET", key, "stacktrace"}).text(), ignored);
    for (std::size_t index = 0; failures.is_array() && index < failures.get_array().size(); ++index) {
        if (const auto* reason = failures.get_array()[index].if_string()) {
            history.failures.emplace_back(*reason);
        }
    }
    return history;
}

ChildPage list_children(Keyspace& keyspace, const JobRef& job, bool only_pending, const std::string& page) {
    struct Part {
        std::string_view scan;
        std::string_view suffix;
        Child::Outcome outcome;
    };
    // Pending ones first: a child that finishes meanwhile is then seen twice, and not missed.
    constexpr auto parts = std::to_array<Part>({{"SSCAN", ":dependencies", Child::Outcome::pending},
                                                {"ZSCAN", ":unsuccessful", Child::Outcome::pending},
                                                {"HSCAN", ":failed", Child::Outcome::failed},
                                                {"HSCAN", ":processed", Child::Outcome::completed}});
    // A page is the part's number, and then Redis' cursor in it.
    const std::size_t number = page.empty() ? 0 : static_cast<std::size_t>(page.front() - '0');
    if (!page.empty() && (number >= parts.size() || !parse_number<std::uint64_t>(page.substr(1)))) {
        throw BadResult(Error::invalid_input("that is not a page of this job's children"));
    }
    const Part& part = parts.at(number);
    const std::string key = keyspace.queue_keys(job.queue) + job.id;
    const auto key_of = [&](std::size_t index) { return key + std::string(parts.at(index).suffix); };
    // Most jobs have no children.
    if (page.empty() &&
        keyspace.run_on_key({"EXISTS", key_of(0), key_of(1), key_of(2), key_of(3)}).number() == 0) {
        return {};
    }
    const Reply reply = keyspace.run_on_key(
        {part.scan, key_of(number), page.empty() ? "0" : page.substr(1), "COUNT", "1000"});
    ChildPage found;
    for (std::size_t index = 0; index < reply[1].size(); index += number == 0 ? 1 : 2) {
        if (const std::string_view child = reply[1][index].text(); child != key + ":open") {
            found.children.push_back(
                {.job = keyspace.job_at(child),
                 .outcome = part.outcome,
                 .value =
                     std::string(part.outcome == Child::Outcome::pending ? "" : reply[1][index + 1].text())});
        }
    }
    if (reply[0].text() != "0") {
        found.next = fmt::format("{}{}", number, reply[0].text());
    } else if (number + 1 < (only_pending ? 2 : parts.size())) {
        found.next = fmt::format("{}0", number + 1);
    }
    return found;
}

}  // namespace holdfast::detail::redis
