#include "objects/credentials/aws_profiles.hpp"

#include <algorithm>
#include <filesystem>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "core/file.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "core/try.hpp"
#include "objects/credentials/canonical.hpp"

namespace holdfast::objects::credentials {
namespace {

/// A comment after a value needs a space before it.
std::string_view without_comment(std::string_view text) {
    for (const std::string_view mark : {" #", " ;", "\t#", "\t;"}) {
        text = text.substr(0, text.find(mark));
    }
    return trim(text);
}

/// `profile   "my work"` becomes `profile my work`.
std::string section_name(std::string_view title) {
    const std::string_view kind = title.substr(0, title.find_first_of(" \t"));
    return (kind == "profile" || kind == "services") && kind != title
               ? fmt::format("{} {}", kind, without_quotes(trim(title.substr(kind.size()))))
               : std::string(title);
}

class AwsFileReader {
public:
    /// False if the line makes no sense.
    bool take(std::string_view raw) {
        const std::string_view line = trim(raw);
        if (line.empty() || line.starts_with('#') || line.starts_with(';')) {
            return true;
        }
        if (const auto close = line.find(']'); line.starts_with('[') && close != std::string_view::npos) {
            section_ = &sections[section_name(trim(line.substr(1, close - 1)))];
            last_name_.clear();
            return true;
        }
        const std::size_t indent = raw.find_first_not_of(" \t");
        const bool is_inner = !last_name_.empty() && indent > last_indent_;
        const auto equals = line.find_first_of("=:");
        if (section_ == nullptr || equals == std::string_view::npos) {
            // The rest of a long value, in a setting that is some other tool's.
            return is_inner;
        }
        // No setting of ours has a longer name, and a name is repeated in each setting below it.
        std::string name = lower_case(trim(line.substr(0, equals)).substr(0, 64));
        std::string_view value = line.substr(equals + 1);
        value = name == "credential_process" ? trim(value) : without_quotes(without_comment(value));
        if (is_inner && !section_->has(last_name_)) {
            name = last_name_ + "." + name;
        } else {
            last_name_ = name;
            last_indent_ = indent;
        }
        section_->values[name] = value;
        return true;
    }

    Sections sections;

private:
    Settings* section_ = nullptr;
    std::string last_name_;
    std::size_t last_indent_ = 0;
};

std::string aws_file_path(const Settings& environment, const std::string& variable, std::string_view usual) {
    const std::string path = first_of({environment[variable], usual});
    return path.starts_with("~/") && environment.has("HOME") ? environment["HOME"] + path.substr(1) : path;
}

Result<Sections> read_aws_file(const std::string& path) {
    if (std::error_code ignored; !std::filesystem::exists(path, ignored)) {
        return Sections{};
    }
    return parse_aws_file(HOLDFAST_TRY(read_small_file(path, std::size_t{16} << 20)))
        .map_error([&](const Error& error) { return error.within(printable(path, 1000)); });
}

}  // namespace

Result<Sections> parse_aws_file(std::string_view text) {
    text = HOLDFAST_TRY(file_text(text));
    AwsFileReader reader;
    for (std::size_t number = 1; !text.empty(); ++number) {
        // Keys that are copied from a web page bring no-break spaces along.
        if (!reader.take(boost::replace_all_copy(std::string(take_line(text)), "\u00a0", " "))) {
            return fail(Error::invalid_input(
                fmt::format("line {} is neither a [section] nor a 'name = value' within one", number)));
        }
    }
    return std::move(reader.sections);
}

Result<AwsProfiles> AwsProfiles::read(const Settings& environment) {
    const std::string config = aws_file_path(environment, "AWS_CONFIG_FILE", "~/.aws/config");
    const std::string keys = aws_file_path(environment, "AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials");
    AwsProfiles profiles;
    profiles.config_ = HOLDFAST_TRY(read_aws_file(config));
    profiles.credentials_ = HOLDFAST_TRY(read_aws_file(keys));
    profiles.paths_ = fmt::format("{} or {}", printable(config, 1000), printable(keys, 1000));
    return profiles;
}

Result<Settings> AwsProfiles::profile(const std::string& name) const {
    Settings settings;
    const auto add = [&](const Sections& sections, const std::string& title) {
        const auto found = sections.find(title);
        if (found != sections.end()) {
            settings.values.insert(found->second.values.begin(), found->second.values.end());
        }
        return found != sections.end();
    };
    // What is added first wins.
    const bool has_keys = add(credentials_, name);
    const bool has_config = add(config_, "profile " + name);
    if (name == "default") {
        add(config_, name);
    } else if (!has_keys && !has_config) {
        const bool misplaced = config_.contains(name) || credentials_.contains("profile " + name);
        return fail(Error::invalid_input(
            fmt::format("there is no AWS profile '{}' in {}{}", printable(name), paths_,
                        misplaced ? "; the first file needs [profile NAME], and the second [NAME]" : "")));
    }
    add(config_, "services " + settings["services"]);
    return settings;
}

}  // namespace holdfast::objects::credentials
