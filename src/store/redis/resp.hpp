#pragma once

// Redis' wire format: commands going out, and replies as hiredis has read them.

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <holdfast/core/result.hpp>

struct redisReply;  // NOLINT(readability-identifier-naming): it is hiredis'

namespace holdfast::detail::redis {

/// Bytes to send, with large texts left where they are.
struct Command {
    std::string bytes;
    /// Each text, after the place in `bytes` where it belongs.
    std::vector<std::pair<std::size_t, std::string_view>> lent;

    [[nodiscard]] std::vector<std::string_view> pieces() const;
};

/// The words of one command.
class Words {
public:
    Words() = default;
    Words(std::initializer_list<std::string_view> words);

    Words& add(std::string_view word);
    /// The word must outlive this, and its commands.
    Words& lend(std::string_view word);
    [[nodiscard]] std::size_t size() const { return size_; }
    /// The command made of these words and then those of `rest`.
    [[nodiscard]] Command command(const Words& rest) const;
    [[nodiscard]] Command command() const { return command({}); }

private:
    Command body_;
    std::size_t size_ = 0;
};

/// A part of a reply, which must outlive it. Asking for a shape that it does not have throws BadResult.
class Value {
public:
    explicit Value(const redisReply* reply) : reply_(reply) {}

    [[nodiscard]] bool is_nil() const;
    [[nodiscard]] bool is_list() const;
    /// The message, if the server refused the command.
    [[nodiscard]] std::optional<std::string_view> error() const;

    /// Nil reads as empty, or as zero. A text that spells a number reads as one, and any other as zero.
    [[nodiscard]] std::string_view text() const;
    [[nodiscard]] std::optional<std::string> optional_text() const;
    [[nodiscard]] std::int64_t number() const;
    /// A number as Unix milliseconds.
    [[nodiscard]] std::optional<WallTime> optional_time() const {
        return is_nil() ? std::nullopt : std::optional(WallTime{Duration{number()}});
    }
    /// The answer to TIME.
    [[nodiscard]] WallTime clock_reading() const {
        return WallTime{Duration{((*this)[0].number() * 1000) + ((*this)[1].number() / 1000)}};
    }
    template <class Count>
    [[nodiscard]] Count count() const {
        return static_cast<Count>(std::max<std::int64_t>(number(), 0));
    }

    [[nodiscard]] std::size_t size() const;
    [[nodiscard]] Value operator[](std::size_t index) const;
    /// In a list of names and values: the value for `name`, or nil.
    [[nodiscard]] Value field(std::string_view name) const;

protected:
    const redisReply* reply_;
};

/// A whole reply.
class Reply : public Value {
public:
    explicit Reply(redisReply* reply);

private:
    std::shared_ptr<redisReply> owned_;
};

}  // namespace holdfast::detail::redis
