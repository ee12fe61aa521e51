#pragma once

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/object.hpp>

#include "store/redis/resp.hpp"

namespace holdfast::detail::redis {

/// What a call does to Redis, which decides whether Redis runs it when it is out of memory.
enum class Effect {
    reads,
    /// It may free memory, so it always runs.
    changes,
    grows,
};

/// One call of the Lua program: the module to run, its request, and texts that the request points to.
class ScriptCall {
public:
    /// `key` is declared to Redis, and decides which node runs the call.
    ScriptCall(std::string_view module, Effect its_effect, std::string its_key)
        : effect(its_effect), key(std::move(its_key)), module_(module) {}
    ScriptCall(const ScriptCall&) = delete;
    ScriptCall& operator=(const ScriptCall&) = delete;
    ~ScriptCall() = default;

    /// Returns its index in ARGV.
    std::size_t add_text(std::string_view text) { return texts_.add(text).size() + 2; }
    /// The same for a text that outlives the call, which saves copying it.
    std::size_t lend_text(std::string_view text) { return texts_.lend(text).size() + 2; }
    /// A list in the request, made on first use.
    [[nodiscard]] static boost::json::array& list(boost::json::object& owner, std::string_view name);

    /// By default it names the program by its hash, which works once Redis has been sent its source.
    [[nodiscard]] Command command(bool with_source) const;

private:
    std::array<unsigned char, 2048> scratch_;
    boost::json::monotonic_resource memory_{scratch_.data(), scratch_.size()};

public:
    Effect effect;
    std::string key;
    boost::json::object request{&memory_};

private:
    std::string_view module_;
    Words texts_;
};

/// A new object at the end of the list `name`.
inline boost::json::object& new_entry(boost::json::object& owner, std::string_view name) {
    return ScriptCall::list(owner, name).emplace_back(nullptr).emplace_object();
}

/// In Lua a missing member is false, and a zero is not.
template <class T>
void put_if(boost::json::object& object, std::string_view name, const T& value) {
    if (value != T{}) {
        object[name] = value;
    }
}

template <class T>
void put_if(boost::json::object& object, std::string_view name, const std::optional<T>& value) {
    if (value) {
        object[name] = *value;
    }
}

}  // namespace holdfast::detail::redis
