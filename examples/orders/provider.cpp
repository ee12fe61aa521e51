// A stand-in for the company that ships the goods. It ships once for every call, repeated key or not, so its
// ledger shows any mistake of ours.

#include <fstream>
#include <mutex>
#include <thread>

#include <holdfast/ops/chaos.hpp>

#include "service.hpp"

namespace orders {
namespace {

class Provider {
public:
    explicit Provider(const std::string& ledger) : ledger_(ledger, std::ios::app) {
        std::ifstream earlier(ledger);
        for (std::string line; std::getline(earlier, line);) {
            const Json entry = Json::parse(line);
            first_entries_.emplace(entry.at("key"), entry);
        }
        if (!ledger_) {
            throw BadResult(Error::invalid_input("cannot write").within(ledger));
        }
    }

    Result<http::Response> serve(const http::Incoming& request) {
        const std::string route = request.method + " " + std::string(request.path());
        const std::string key(http::find_header(request.headers, "Idempotency-Key").value_or(""));
        if (route == "POST /mock-admin/stall") {
            return plan_stalls(request);
        }
        if (key.empty()) {
            return fail(Error::invalid_input("Idempotency-Key is missing"));
        }
        if (route == "POST /fulfilments") {
            const Json line = holdfast::decode_json<Json>(request.body).value();
            stall("before");
            const Json entry = ship(key, line);
            stall("after");
            return reply_with(entry);
        }
        const std::scoped_lock lock(mutex_);
        if (route == "POST /voids" && !first_entries_.contains(key)) {
            write({{"key", key}, {"event", "voided"}});
        }
        if ((route == "GET /fulfilments" || route == "POST /voids") && first_entries_.contains(key)) {
            return json_response(200, first_entries_.at(key));
        }
        return fail(Error::not_found("no such key"));
    }

private:
    struct Stalls {
        int count = 0;
        holdfast::Duration time{};
    };

    static Result<http::Response> reply_with(const Json& entry) {
        if (entry.at("event") == "shipped") {
            return json_response(201, entry);
        }
        return fail(entry.at("event") == "rejected" ? Error::rejected("out of stock")
                                                    : Error::conflict("the key was voided"));
    }

    Json ship(const std::string& key, const Json& line) {
        const std::scoped_lock lock(mutex_);
        const auto first = first_entries_.find(key);
        const char* event = line.value("sku", "") == "sold-out" ? "rejected" : "shipped";
        if (first != first_entries_.end() && first->second.at("event") == "voided") {
            event = "too-late";
        }
        Json entry{{"key", key}, {"event", event}, {"line", line}};
        write(entry);
        return entry;
    }

    void write(const Json& entry) {
        if (!(ledger_ << entry.dump() + "\n" << std::flush)) {
            throw std::runtime_error("cannot write the ledger");
        }
        first_entries_.emplace(entry.at("key"), entry);
    }

    /// {"when": "before" or "after", "count": 5, "time": "3s"} holds up so many calls, on that side of
    /// shipping.
    http::Response plan_stalls(const http::Incoming& request) {
        const Json plan = holdfast::decode_json<Json>(request.body).value();
        const std::scoped_lock lock(mutex_);
        stalls_[plan.at("when")] = {plan.at("count"),
                                    holdfast::parse_duration(plan.at("time").get<std::string>()).value()};
        return {.status = 204};
    }

    void stall(const std::string& when) {
        std::unique_lock lock(mutex_);
        if (Stalls& stalls = stalls_[when]; stalls.count > 0) {
            --stalls.count;
            const holdfast::Duration time = stalls.time;
            lock.unlock();
            std::this_thread::sleep_for(time);
        }
    }

    std::mutex mutex_;
    std::ofstream ledger_;
    std::map<std::string, Json> first_entries_;
    std::map<std::string, Stalls> stalls_;
};

}  // namespace

void run_provider(const Settings& settings, const holdfast::Shutdown& shutdown) {
    Provider provider(settings["--ledger"]);
    const auto handler = [&](const http::Incoming& request) { return provider.serve(request); };
    serve(settings, holdfast::ops::Chaos().around(http::buffered(handler)), shutdown);
}

}  // namespace orders
