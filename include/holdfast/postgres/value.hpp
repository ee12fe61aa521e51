#pragma once

// What goes into a statement, and what comes out.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <holdfast/core/clock.hpp>

struct pg_result;

namespace holdfast::postgres {

/// Marks a parameter as `bytea`.
struct Bytes {
    std::string_view bytes;
};

/// A copy of one parameter. It travels apart from the SQL, and the server infers its type.
class Value {
public:
    Value(std::nullopt_t /*null*/) {}
    Value(std::string text) : text_(std::move(text)) {}
    Value(std::string_view text) : text_(text) {}
    Value(const char* text) : text_(text == nullptr ? std::nullopt : std::optional<std::string>(text)) {}
    Value(Bytes value) : text_(value.bytes), binary_(true) {}
    /// A `bool` is 1 or 0, which `boolean` reads.
    template <std::integral Integer>
    Value(Integer number) : text_(std::to_string(number)) {}
    Value(double number);
    /// An `interval`.
    Value(Duration time) : text_(std::to_string(time.count()) + " milliseconds") {}
    /// Arrays, as in `id = any($1)` and `unnest($1::text[])`.
    Value(const std::vector<std::string>& texts);
    Value(const std::vector<std::int64_t>& numbers);
    template <class T>
    Value(const std::optional<T>& maybe) : Value(maybe ? Value(*maybe) : Value(std::nullopt)) {}

    /// Nothing for NULL.
    [[nodiscard]] const std::optional<std::string>& text() const { return text_; }
    [[nodiscard]] bool is_binary() const { return binary_; }

private:
    std::optional<std::string> text_;
    bool binary_ = false;
};

/// `$1`, `$2` and so on.
using Parameters = std::vector<Value>;

struct Statement {
    std::string sql{};
    Parameters parameters{};
};

/// One row, whose columns count from zero. It keeps its result alive. Asking for a column that is not there,
/// or for a number from one that holds none, throws BadResult, which `Pool::transact` returns as an error.
class Row {
public:
    [[nodiscard]] bool is_null(int column) const;
    /// Empty for NULL.
    [[nodiscard]] std::string text(int column) const;
    [[nodiscard]] std::int64_t integer(int column) const;
    [[nodiscard]] double real(int column) const;
    [[nodiscard]] bool boolean(int column) const;
    /// A `bytea`, decoded. Empty for NULL.
    [[nodiscard]] std::string bytes(int column) const;

private:
    friend class Rows;
    Row(std::shared_ptr<pg_result> result, int index) : result_(std::move(result)), index_(index) {}
    [[nodiscard]] std::string_view view(int column) const;

    std::shared_ptr<pg_result> result_;
    int index_;
};

/// A statement's whole result, in memory. Cheap to copy, and independent of its connection.
class Rows {
public:
    struct Iterator {
        const Rows* rows;
        std::size_t index;

        Row operator*() const { return (*rows)[index]; }
        Iterator& operator++() {
            ++index;
            return *this;
        }
        bool operator==(const Iterator&) const = default;
    };

    Rows() = default;
    /// Takes ownership.
    explicit Rows(pg_result* result);

    [[nodiscard]] std::size_t size() const;
    [[nodiscard]] bool empty() const { return size() == 0; }
    /// Throws BadResult if there is no such row.
    [[nodiscard]] Row operator[](std::size_t index) const;
    [[nodiscard]] Iterator begin() const { return {this, 0}; }
    [[nodiscard]] Iterator end() const { return {this, size()}; }
    /// The rows that were inserted, updated or deleted.
    [[nodiscard]] std::uint64_t affected() const;

private:
    std::shared_ptr<pg_result> result_;
};

}  // namespace holdfast::postgres
