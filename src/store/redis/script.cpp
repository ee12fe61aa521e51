#include "store/redis/script.hpp"

#include <boost/json/serialize.hpp>

#include "lua_program.hpp"

namespace holdfast::detail::redis {
namespace {

std::string source_of(const LuaVariant& variant) {
    std::string source(variant.first_line);
    for (const char* part : lua_parts) {
        source += part;
    }
    return source;
}

}  // namespace

boost::json::array& ScriptCall::list(boost::json::object& owner, std::string_view name) {
    boost::json::value& member = owner[name];
    return member.is_array() ? member.get_array() : member.emplace_array();
}

Command ScriptCall::command(bool with_source) const {
    const LuaVariant& variant = lua_variants.at(static_cast<std::size_t>(effect));
    Words head = with_source ? Words{"EVAL", source_of(variant)} : Words{"EVALSHA", variant.hash};
    return head.add("1").add(key).add(module_).add(boost::json::serialize(request)).command(texts_);
}

}  // namespace holdfast::detail::redis
