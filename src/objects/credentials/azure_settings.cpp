#include "objects/credentials/azure_settings.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/try.hpp"
#include "objects/credentials/azure_tokens.hpp"
#include "objects/credentials/canonical.hpp"

namespace holdfast::objects::credentials {
namespace {

/// Microsoft publishes these for its emulator.
constexpr std::string_view development_storage =
    "AccountName=devstoreaccount1;BlobEndpoint=http://127.0.0.1:10000/devstoreaccount1;AccountKey="
    "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==";

/// "cold-store" gives "COLD_STORE_".
std::string variable_prefix(std::string_view profile) {
    std::string prefix;
    for (const char letter : lower_case(profile)) {
        const bool is_digit = letter >= '0' && letter <= '9';
        const char other = is_digit ? letter : '_';
        prefix += letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : other;
    }
    return prefix.empty() ? "" : prefix + "_";
}

/// The variables of one side, without their prefix. The platform's own are shared.
Settings variables_of_side(const Settings& environment, const std::string& prefix) {
    Settings side;
    for (const auto& [name, value] : environment.values) {
        if (name.starts_with(prefix + "AZURE_")) {
            side.values[name.substr(prefix.size())] = value;
        }
    }
    for (const char* name : {"AZURE_AUTHORITY_HOST", "AZURE_POD_IDENTITY_AUTHORITY_HOST", "IDENTITY_ENDPOINT",
                             "IDENTITY_HEADER"}) {
        side.values.emplace(name, environment[name]);
    }
    return side;
}

/// Its names come out in lower case.
Result<Settings> parse_connection_string(std::string_view text) {
    if (text.size() >= 2 && text.starts_with('"') && text.ends_with('"')) {
        text = text.substr(1, text.size() - 2);
    }
    Settings parts;
    for (const std::string_view part : split(text, ';')) {
        if (const auto equals = part.find('='); equals != std::string_view::npos) {
            parts.values[lower_case(trim(part.substr(0, equals)))] = part.substr(equals + 1);
        } else if (!trim(part).empty()) {
            return fail(
                Error::invalid_input("the Azure connection string is not like Name=value;Name=value"));
        }
    }
    return parts;
}

/// The connection string, completed by the other variables, less what belongs to another account than
/// `wanted`.
Result<Settings> storage_settings(const Settings& variables, const std::string& wanted) {
    Settings joined = HOLDFAST_TRY(parse_connection_string(variables["AZURE_STORAGE_CONNECTION_STRING"]));
    if (joined.is_true("usedevelopmentstorage")) {
        joined.values.merge(HOLDFAST_TRY(parse_connection_string(development_storage)).values);
    }
    const Settings apart{
        {{"accountname",
          first_of({variables["AZURE_STORAGE_ACCOUNT"], variables["AZURE_STORAGE_ACCOUNT_NAME"]})},
         {"accountkey", first_of({variables["AZURE_STORAGE_KEY"], variables["AZURE_STORAGE_ACCOUNT_KEY"]})},
         {"sharedaccesssignature", variables["AZURE_STORAGE_SAS_TOKEN"]},
         {"blobendpoint", variables["AZURE_STORAGE_SERVICE_ENDPOINT"]}}};
    Settings chosen{{{"accountname", wanted}}};
    for (const Settings& settings : {joined, apart}) {
        if (chosen.has("accountname") && settings.has("accountname") &&
            chosen["accountname"] != settings["accountname"]) {
            continue;
        }
        const bool has_secret = chosen.has("accountkey") || chosen.has("sharedaccesssignature");
        for (const auto& [name, value] : settings.values) {
            if (!chosen.has(name) && !(has_secret && name == "accountkey")) {
                chosen.values[name] = value;
            }
        }
    }
    return chosen;
}

/// An emulator has the account in its path, and Azure at the start of its host's name.
std::string account_in(std::string_view endpoint) {
    const Target target(endpoint);
    if (const auto blob = target.host.find(".blob."); blob != std::string_view::npos) {
        return std::string(target.host.substr(0, target.host.find('.')));
    }
    return std::string(split(target.path, '/').at(1));
}

Result<std::string> decoded_key(const std::string& text, const std::string& account) {
    std::string key = from_base64(text);
    if (key.empty() || to_base64(key) != text) {
        return fail(Error::invalid_input("the Azure account key is not base64; was all of it copied?"));
    }
    if (account.empty()) {
        return fail(Error::invalid_input("an Azure account key needs the account's name too"));
    }
    return key;
}

Result<std::string> checked_sas(std::string_view text) {
    text.remove_prefix(text.starts_with('?') ? 1 : 0);
    const Pairs pairs = parse_query(text);
    if (std::ranges::none_of(pairs, [](const auto& pair) { return pair.first == "sig"; })) {
        return fail(Error::invalid_input("the Azure SAS has no 'sig'; in a shell, put it in quotes"));
    }
    return format_query(pairs);
}

Result<> choose_azure_credential(AzureAccess& access, const AccessOptions& options, const Settings& storage,
                                 const Settings& variables) {
    const bool managed = options.managed_identity ||
                         lower_case(variables["AZURE_TOKEN_CREDENTIALS"]) == "managedidentitycredential";
    if (options.anonymous) {
        access.source.origin = "anonymous access";
    } else if (!options.managed_identity && storage.has("accountkey")) {
        access.key = HOLDFAST_TRY(decoded_key(storage["accountkey"], access.account));
        access.source.origin = "an account key";
    } else if (!options.managed_identity && storage.has("sharedaccesssignature")) {
        access.sas = HOLDFAST_TRY(checked_sas(storage["sharedaccesssignature"]));
        access.source.origin = "a shared access signature";
    } else if (managed) {
        access.source = managed_identity(variables, *options.clock);
    } else if (variables.has("AZURE_CLIENT_SECRET") || variables.has("AZURE_FEDERATED_TOKEN_FILE")) {
        access.source = HOLDFAST_TRY(application_identity(variables, *options.clock));
    } else {
        return fail(Error::invalid_input(fmt::format(
            "found no Azure credentials: set {0}AZURE_STORAGE_CONNECTION_STRING, {0}AZURE_STORAGE_KEY, "
            "{0}AZURE_STORAGE_SAS_TOKEN or {0}AZURE_CLIENT_SECRET, or ask for the managed identity or for "
            "anonymous access",
            variable_prefix(options.profile))));
    }
    if (access.source.fetch && !is_confidential(access.endpoint)) {
        return fail(Error::invalid_input("an Azure token is sent only over https"));
    }
    return {};
}

}  // namespace

Result<AzureAccess> find_azure_access(const AccessOptions& options) {
    const std::string prefix = variable_prefix(options.profile);
    const Settings variables = variables_of_side(environment_of(options), prefix);
    Settings storage = HOLDFAST_TRY(storage_settings(variables, options.account));
    AzureAccess access{.account = storage["accountname"]};
    HOLDFAST_TRY(check_name("the Azure account's name", access.account));

    std::string url = first_of({options.endpoint, storage["blobendpoint"]});
    if (url.empty() && access.account.empty()) {
        return fail(Error::invalid_input(fmt::format(
            "no Azure account is named: set {0}AZURE_STORAGE_CONNECTION_STRING or {0}AZURE_STORAGE_ACCOUNT",
            prefix)));
    }
    if (url.empty()) {
        url = fmt::format("{}://{}.blob.{}", first_of({storage["defaultendpointsprotocol"], "https"}),
                          access.account, first_of({storage["endpointsuffix"], "core.windows.net"}));
    }
    // The portal gives a SAS as part of the service's URL.
    if (const auto mark = url.find('?'); mark != std::string::npos) {
        storage.values["sharedaccesssignature"] = url.substr(mark);
        storage.values.erase("accountkey");
        url.resize(mark);
    }
    access.endpoint = HOLDFAST_TRY(checked_endpoint("the Azure endpoint", url));
    access.account = first_of({access.account, account_in(access.endpoint)});
    HOLDFAST_TRY(choose_azure_credential(access, options, storage, variables));
    return access;
}

}  // namespace holdfast::objects::credentials
