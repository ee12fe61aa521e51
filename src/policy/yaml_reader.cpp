#include "policy/yaml_reader.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <set>
#include <sstream>

#include <fmt/format.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>

#include <holdfast/core/units.hpp>

#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::policy {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
    const auto lower = [](char letter) { return std::tolower(static_cast<unsigned char>(letter)); };
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t column = 1; column < row.size(); ++column) {
            const std::size_t replaced = diagonal + (lower(letter) == lower(to[column - 1]) ? 0 : 1);
            diagonal = std::exchange(row[column], std::min({replaced, row[column] + 1, row[column - 1] + 1}));
        }
    }
    return row.back();
}

/// The parser's own words do not help with a character that cannot be seen.
std::string explain_syntax(std::string_view yaml, const YAML::Exception& thrown) {
    const auto lines = split(yaml, '\n');
    const auto index = static_cast<std::size_t>(thrown.mark.line);
    const std::string_view line = index < lines.size() ? lines[index] : "";
    if (dynamic_cast<const YAML::DeepRecursion*>(&thrown) != nullptr) {
        return "it is nested too deeply";
    }
    if (line.substr(0, line.find_first_not_of(" \t")).find('\t') != std::string_view::npos) {
        return "indent with spaces, not tabs";
    }
    if (trim(line).find('\r') != std::string_view::npos) {
        return "end lines with LF or CRLF, not CR alone";
    }
    if (yaml.find(":\u00a0") != std::string_view::npos) {
        return "a colon is followed by a no-break space; use a plain one";
    }
    return fmt::format("{} in '{}'", printable(thrown.msg), printable(trim(line), 60));
}

/// At a stray comma yaml-cpp begins an empty document without moving on, and so would load them without end.
class StrayCommaFinder final : public YAML::EventHandler {
public:
    /// Throws as loading does.
    static void scan(const std::string& yaml) {
        std::istringstream input(yaml);
        YAML::Parser parser(input);
        for (StrayCommaFinder finder; parser.HandleNextDocument(finder);) {
        }
    }

private:
    using Mark = const YAML::Mark&;
    using Text = const std::string&;
    using Style = YAML::EmitterStyle::value;

    void OnDocumentStart(Mark mark) override {
        if (std::exchange(last_start_, mark.pos) == mark.pos) {
            throw YAML::ParserException(mark, "a stray character");
        }
    }
    void OnDocumentEnd() override {}
    void OnNull(Mark /*mark*/, YAML::anchor_t /*anchor*/) override {}
    void OnAlias(Mark /*mark*/, YAML::anchor_t /*anchor*/) override {}
    void OnScalar(Mark /*mark*/, Text /*tag*/, YAML::anchor_t /*anchor*/, Text /*value*/) override {}
    void OnSequenceStart(Mark /*mark*/, Text /*tag*/, YAML::anchor_t /*anchor*/, Style /*style*/) override {}
    void OnSequenceEnd() override {}
    void OnMapStart(Mark /*mark*/, Text /*tag*/, YAML::anchor_t /*anchor*/, Style /*style*/) override {}
    void OnMapEnd() override {}

    int last_start_ = -1;
};

}  // namespace

std::string_view nearest_name(std::string_view text, std::span<const std::string_view> names) {
    // A longer or shorter spelling of a name is nearer than any other name.
    const auto distance = [start = text.substr(0, 64)](std::string_view name) {
        return std::pair(!start.starts_with(name) && !name.starts_with(start), edit_distance(start, name));
    };
    return *std::ranges::min_element(names, {}, distance);
}

Result<Setting> Setting::parse(std::string_view yaml, std::string_view file_name) {
    const auto file = std::make_shared<File>(File{.name = printable(file_name, 1000)});
    try {
        const std::string text(yaml);
        StrayCommaFinder::scan(text);
        std::vector<YAML::Node> documents = YAML::LoadAll(text);
        const auto filled = [](const YAML::Node& document) { return !document.IsNull(); };
        const auto first = std::ranges::find_if(documents, filled);
        if (first == documents.end()) {
            return Setting(file, "", 1, {});
        }
        if (const auto second = std::find_if(first + 1, documents.end(), filled); second != documents.end()) {
            return fail(
                Setting(file, "", second->Mark().line + 1, {}).error("only one YAML document is allowed"));
        }
        return Setting(file, "", first->Mark().line + 1, *first);
    } catch (const YAML::Exception& thrown) {
        return fail(
            Setting(file, "", thrown.mark.line + 1, {}).error("not YAML: " + explain_syntax(yaml, thrown)));
    }
}

std::string Setting::place() const {
    return fmt::format("{}:{}", file_->name, line_);
}

Error Setting::error(std::string_view what) const {
    const Error error = Error::invalid_input(std::string(what));
    return (key_.empty() ? error : error.within(printable(key_))).within(place());
}

Result<> Setting::placed(const Result<>& result) const {
    return result ? result : fail(error(result.error().message));
}

Setting Setting::child(std::string key, const YAML::Node& at, const YAML::Node& node) const {
    return {file_, std::move(key), at.Mark().line + 1, node};
}

Result<> Setting::spend(std::size_t entries, std::size_t bytes) const {
    const std::size_t cost = entries + (bytes / 64);
    if (cost > file_->entries_left) {
        return fail(error("the file has too many entries once its aliases are expanded"));
    }
    file_->entries_left -= cost;
    return {};
}

Result<std::vector<Setting>> Setting::own_entries() const {
    if (!node_->IsMap() && !node_->IsNull()) {
        return fail(error("expected 'key: value' lines here"));
    }
    HOLDFAST_TRY(spend(node_->size() + 1, 0));
    std::vector<Setting> found;
    std::set<std::string> seen;
    for (const auto& entry : *node_) {
        HOLDFAST_TRY(spend(0, entry.first.Scalar().size()));
        found.push_back(child(entry.first.Scalar(), entry.first, entry.second));
        if (found.back().key_.empty() || !seen.insert(found.back().key_).second) {
            return fail(found.back().error(found.back().key_.empty() ? "a key must be text" : "given twice"));
        }
    }
    return found;
}

Result<std::vector<Setting>> Setting::entries() const {
    std::vector<Setting> found;
    std::set<std::string> seen;
    // A mapping's own keys win over merged ones, and earlier merges over later ones.
    for (std::vector<Setting> pending{*this}; !pending.empty();) {
        std::vector<Setting> own = HOLDFAST_TRY(pending.back().own_entries());
        pending.pop_back();
        for (Setting& entry : own) {
            if (entry.key_ != "<<") {
                if (seen.insert(entry.key_).second) {
                    found.push_back(std::move(entry));
                }
            } else if (entry.node_->IsSequence()) {
                for (std::size_t index = entry.node_->size(); index > 0; --index) {
                    pending.push_back({file_, entry.key_, entry.line_, (*entry.node_)[index - 1]});
                }
            } else {
                pending.push_back(std::move(entry));
            }
        }
        if (pending.size() > 1000) {
            return fail(error("too many mappings are merged here"));
        }
    }
    return found;
}

Result<> Setting::read(std::initializer_list<Key> keys) const {
    const std::vector<Setting> given = HOLDFAST_TRY(entries());
    std::vector<std::string_view> names;
    std::ranges::transform(keys, std::back_inserter(names), &Key::name);
    for (const Setting& entry : given) {
        if (std::ranges::find(names, entry.key_) == names.end()) {
            return fail(
                entry.error(fmt::format("unknown key; did you mean '{}'?", nearest_name(entry.key_, names))));
        }
    }
    for (const Key& wanted : keys) {
        if (const auto entry = std::ranges::find(given, wanted.name, &Setting::key_); entry != given.end()) {
            HOLDFAST_TRY(wanted.read(*entry));
        }
    }
    return {};
}

}  // namespace holdfast::policy
