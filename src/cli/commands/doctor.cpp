#include <algorithm>

#include <fmt/core.h>

#include <holdfast/jobs/tenants.hpp>
#include <holdfast/policy/catalog.hpp>
#include <holdfast/postgres/diagnosis.hpp>

#include "cli/commands.hpp"
#include "cli/json_output.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "core/try.hpp"
#include "ops/checklist.hpp"

namespace holdfast::cli {
namespace {

using Verdict = Finding::Verdict;

struct DoctorArguments {
    const StoreOptions& store;
    std::optional<std::string> config{};
    std::optional<std::string> database{};
    bool json = false;
};

std::vector<Finding> examine_store(const StoreOptions& store) {
    const auto client = store.open(StoreOptions::Create::no);
    if (client) {
        std::vector<Finding> findings = client->diagnose();
        const auto use = ops::examine_use(*client);
        std::ranges::copy(
            use ? *use : std::vector<Finding>{{"queues", Verdict::unknown, use.error().message}},
            std::back_inserter(findings));
        return findings;
    }
    if (store.is_unused_default(client.error())) {
        return {{"store", Verdict::ok, "the default store has not been needed yet"}};
    }
    return {{"reachable", Verdict::fault, client.error().message}};
}

Result<std::vector<Finding>> examine_catalog(const std::string& file) {
    const policy::Catalog catalog = HOLDFAST_TRY(policy::Catalog::load(file));
    std::vector<Finding> findings{
        {"catalog", Verdict::ok, fmt::format("valid; dependencies: {}", catalog.dependencies().size())}};
    if (const TenantConfig config = HOLDFAST_TRY(TenantConfig::load(file));
        !config.tiers.empty() || !config.tenants.empty()) {
        findings.push_back(
            {"tenants", Verdict::ok,
             fmt::format("valid; tiers: {}, tenants: {}", config.tiers.size(), config.tenants.size())});
    }
    for (const std::string& contradiction : catalog.contradictions()) {
        findings.push_back({"budgets", Verdict::warning, contradiction});
    }
    return findings;
}

Result<std::vector<Finding>> findings_for(const DoctorArguments& arguments) {
    if (arguments.config) {
        return examine_catalog(*arguments.config);
    }
    return arguments.database ? postgres::Pool::open(*arguments.database).map(postgres::diagnose)
                              : examine_store(arguments.store);
}

ExitStatus examine(const DoctorArguments& arguments) {
    const std::vector<Finding> findings = HOLDFAST_TRY(findings_for(arguments));
    Table table;
    for (const Finding& finding : findings) {
        const char* verdict = std::to_array({"ok", "unknown", "warning", "fault"})
                                  .at(static_cast<std::size_t>(finding.verdict));
        if (arguments.json) {
            HOLDFAST_TRY(print_line(JsonLine()
                                        .text("check", finding.check)
                                        .text("verdict", verdict)
                                        .text("detail", finding.detail)
                                        .text("remedy", finding.remedy)
                                        .str()));
            continue;
        }
        HOLDFAST_TRY(table.add({verdict, finding.check, finding.detail}));
        HOLDFAST_TRY(finding.remedy.empty() ? Result<>() : table.add({"", "", finding.remedy}));
    }
    HOLDFAST_TRY(table.finish());
    return std::ranges::count(findings, Verdict::fault, &Finding::verdict) > 0 ? 1 : 0;
}

}  // namespace

void describe_doctor(const Program& program) {
    auto arguments = std::make_shared<DoctorArguments>(DoctorArguments{.store = program.store});
    program.add("doctor", "Go through the production checklist")
        .option("--config", "FILE", "Check this catalog of policies instead", into(arguments->config))
        .option("--database", "URL", "Check this PostgreSQL database instead", into(arguments->database))
        .exclusive({"--config", "--database"})
        .flag("--json", "Print JSON Lines", arguments->json)
        .explain("It exits 1 if it finds a fault. A warning means that a guarantee is weaker.")
        .runs(arguments, examine);
}

}  // namespace holdfast::cli
