#include <fmt/core.h>
#include <libpq-fe.h>

#include <holdfast/core/result.hpp>
#include <holdfast/postgres/value.hpp>

#include "core/text.hpp"

namespace holdfast::postgres {
namespace {

template <class Number>
Number number_in_column(std::string_view text, int column) {
    const std::optional<Number> number = parse_number<Number>(text);
    if (!number) {
        throw BadResult(Error::permanent(fmt::format("column {} does not hold such a number", column)));
    }
    return *number;
}

template <class Element, class Write>
std::string array_literal(const std::vector<Element>& elements, Write write) {
    std::string literal = "{";
    for (const Element& element : elements) {
        if (literal.size() > 1) {
            literal += ',';
        }
        write(literal, element);
    }
    literal += '}';
    return literal;
}

}  // namespace

Value::Value(double number) : text_(fmt::format("{}", number)) {}

Value::Value(const std::vector<std::string>& texts)
    : text_(array_literal(texts, [](std::string& literal, const std::string& text) {
          literal += '"';
          for (const char character : text) {
              if (character == '"' || character == '\\') {
                  literal += '\\';
              }
              literal += character;
          }
          literal += '"';
      })) {}

Value::Value(const std::vector<std::int64_t>& numbers)
    : text_(array_literal(
          numbers, [](std::string& literal, std::int64_t number) { literal += std::to_string(number); })) {}

std::string_view Row::view(int column) const {
    if (column < 0 || column >= PQnfields(result_.get())) {
        throw BadResult(Error::permanent(fmt::format("the result has no column {}", column)));
    }
    return {PQgetvalue(result_.get(), index_, column),
            static_cast<std::size_t>(PQgetlength(result_.get(), index_, column))};
}

bool Row::is_null(int column) const {
    return view(column).empty() && PQgetisnull(result_.get(), index_, column) != 0;
}

std::string Row::text(int column) const {
    return std::string(view(column));
}

std::int64_t Row::integer(int column) const {
    return number_in_column<std::int64_t>(view(column), column);
}

double Row::real(int column) const {
    return number_in_column<double>(view(column), column);
}

bool Row::boolean(int column) const {
    const std::string_view value = view(column);
    if (value != "t" && value != "f") {
        throw BadResult(Error::permanent(fmt::format("column {} does not hold a boolean", column)));
    }
    return value == "t";
}

std::string Row::bytes(int column) const {
    std::size_t size = 0;
    const std::unique_ptr<unsigned char, decltype(&PQfreemem)> decoded(
        PQunescapeBytea(reinterpret_cast<const unsigned char*>(text(column).c_str()), &size), PQfreemem);
    if (!decoded) {
        throw std::bad_alloc();
    }
    return {reinterpret_cast<const char*>(decoded.get()), size};
}

Rows::Rows(pg_result* result) : result_(result, PQclear) {}

std::size_t Rows::size() const {
    return static_cast<std::size_t>(PQntuples(result_.get()));
}

Row Rows::operator[](std::size_t index) const {
    if (index >= size()) {
        throw BadResult(Error::not_found(fmt::format("the result has no row {}", index)));
    }
    return {result_, static_cast<int>(index)};
}

std::uint64_t Rows::affected() const {
    return parse_number<std::uint64_t>(PQcmdTuples(result_.get())).value_or(0);
}

}  // namespace holdfast::postgres
