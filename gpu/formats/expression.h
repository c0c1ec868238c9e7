#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace blockscope {

using NamedValues = std::map<std::string, std::int64_t>;

/// Integer arithmetic as in C++: `+ - * / %`, comparisons, `&& ||`, `?:`, and `min`, `max` and `ceil_div`.
class Expression {
public:
    Expression() : Expression(0) {}
    explicit Expression(std::int64_t constant, std::string where = {});
    /// `where` is the place that errors name. Throws `Error` if `text` is no expression.
    Expression(std::string text, std::string where);

    [[nodiscard]] const std::string& text() const { return m_text; }
    [[nodiscard]] const std::string& where() const { return m_where; }
    /// The names that it reads.
    [[nodiscard]] const std::vector<std::string>& names() const { return m_names; }
    [[nodiscard]] bool uses(const std::string& name) const;
    /// Throws `Error` if it reads a name that is not in `known`.
    void requireNames(const std::vector<std::string>& known) const;

    /// Throws `Error` for a name that `values` lacks, a division by zero or an overflow.
    [[nodiscard]] std::int64_t evaluate(const NamedValues& values) const;
    /// Also throws for a value outside `min` to `max`.
    [[nodiscard]] std::int64_t evaluate(const NamedValues& values, std::int64_t min, std::int64_t max) const;

private:
    std::string m_text;
    std::string m_where;
    std::vector<std::string> m_names;
    /// The value, if it reads no name.
    std::int64_t m_constant = 0;
};

} // namespace blockscope
