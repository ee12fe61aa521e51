// What the manual's C++ samples take for granted. They are compiled, and never linked.

#include <nlohmann/json.hpp>

#include <holdfast/holdfast.hpp>
#include <holdfast/http/client.hpp>
#include <holdfast/http/problem.hpp>
#include <holdfast/http/server.hpp>
#include <holdfast/jobs/tenants.hpp>
#include <holdfast/policy/catalog.hpp>

using namespace std::chrono_literals;
using namespace holdfast;
using namespace holdfast::policy;

struct Price {};
struct Size {
    int width;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Size, width)
struct Page {
    std::string next;
    std::vector<FollowUp> follow_ups;
    bool empty() const;
};

extern Client client;
extern Queue queue, mail, reports;
extern std::vector<JobSpec> specs;
extern Handler handler;
extern Pipeline pipeline, cache;
extern Call call;
extern std::string url, tenant;

Result<http::Response> handle(const Attempt& attempt);
void record(const std::string& name, std::chrono::nanoseconds time, bool succeeded);
Page read_page(const std::optional<std::string>& place);
Result<Price> fetch_price(Duration time_left);
Result<std::string> resolve(const std::string& host);
Result<std::string> read_cache(const Attempt& attempt);
Result<std::string> read_database();
Result<> send_mail();
