#include "store/redis/resp.hpp"

#include <fmt/format.h>
#include <hiredis/hiredis.h>

#include "core/text.hpp"

namespace holdfast::detail::redis {
namespace {

[[noreturn]] void unexpected_reply() {
    throw BadResult(Error::permanent("Redis sent a reply of an unexpected shape"));
}

void append_header(std::string& bytes, char kind, std::size_t size) {
    const fmt::format_int digits(size);
    bytes.append(1, kind).append(digits.data(), digits.size()).append("\r\n");
}

}  // namespace

Words::Words(std::initializer_list<std::string_view> words) {
    for (const std::string_view word : words) {
        add(word);
    }
}

Words& Words::add(std::string_view word) {
    append_header(body_.bytes, '$', word.size());
    body_.bytes.append(word).append("\r\n");
    ++size_;
    return *this;
}

Words& Words::lend(std::string_view word) {
    constexpr std::size_t worth_a_piece = 4096;
    if (word.size() < worth_a_piece) {
        return add(word);
    }
    append_header(body_.bytes, '$', word.size());
    body_.lent.emplace_back(body_.bytes.size(), word);
    body_.bytes.append("\r\n");
    ++size_;
    return *this;
}

Command Words::command(const Words& rest) const {
    Command whole;
    whole.bytes.reserve(body_.bytes.size() + rest.body_.bytes.size() + 64);
    append_header(whole.bytes, '*', size_ + rest.size_);
    for (const Command* part : {&body_, &rest.body_}) {
        for (const auto& [place, text] : part->lent) {
            whole.lent.emplace_back(whole.bytes.size() + place, text);
        }
        whole.bytes += part->bytes;
    }
    return whole;
}

std::vector<std::string_view> Command::pieces() const {
    std::vector<std::string_view> all;
    std::size_t used = 0;
    for (const auto& [place, text] : lent) {
        all.insert(all.end(), {std::string_view(bytes).substr(used, place - used), text});
        used = place;
    }
    all.push_back(std::string_view(bytes).substr(used));
    return all;
}

bool Value::is_nil() const {
    return reply_ == nullptr || reply_->type == REDIS_REPLY_NIL;
}

bool Value::is_list() const {
    return !is_nil() && reply_->type == REDIS_REPLY_ARRAY;
}

std::optional<std::string_view> Value::error() const {
    return !is_nil() && reply_->type == REDIS_REPLY_ERROR ? std::optional(text()) : std::nullopt;
}

std::string_view Value::text() const {
    if (is_nil()) {
        return {};
    }
    if (reply_->str == nullptr) {
        unexpected_reply();
    }
    return {reply_->str, reply_->len};
}

std::optional<std::string> Value::optional_text() const {
    return is_nil() ? std::nullopt : std::optional<std::string>(text());
}

std::int64_t Value::number() const {
    if (!is_nil() && reply_->type == REDIS_REPLY_INTEGER) {
        return reply_->integer;
    }
    // Scores are doubles, and so is whatever JavaScript has written.
    const double number = parse_number<double>(text()).value_or(0);
    return std::abs(number) < 0x1p62 ? static_cast<std::int64_t>(number) : 0;
}

std::size_t Value::size() const {
    if (!is_nil() && !is_list()) {
        unexpected_reply();
    }
    return is_nil() ? 0 : reply_->elements;
}

Value Value::operator[](std::size_t index) const {
    if (index >= size()) {
        unexpected_reply();
    }
    return Value(reply_->element[index]);
}

Value Value::field(std::string_view name) const {
    for (std::size_t index = 0; index + 1 < size(); index += 2) {
        if ((*this)[index].text() == name) {
            return (*this)[index + 1];
        }
    }
    return Value(nullptr);
}

Reply::Reply(redisReply* reply) : Value(reply), owned_(reply, freeReplyObject) {}

}  // namespace holdfast::detail::redis
