#include "trace/counters/formula.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "base/words.h"
#include "trace/counters/table.h"

namespace gprof_lite::trace::counters {
namespace {

using State = Outcome::State;

// Lowest precedence first.
constexpr std::string_view kOperators[] = {"?", "|", "&", "+-", "*/"};

Outcome combine(char symbol, Outcome left, Outcome right) {
  if (symbol == '?') return left.state == State::no_ratio ? right : left;
  if (symbol == '|') return left.state == State::not_on_chip ? right : left;
  if (const State worst = std::max(left.state, right.state); worst != State::number) return {worst};
  if ((symbol == '/' || symbol == '&') && right.number == 0) return {State::no_ratio};
  switch (symbol) {
    case '+':
      return {State::number, left.number + right.number};
    case '-':
      return {State::number, left.number - right.number};
    case '*':
      return {State::number, left.number * right.number};
    case '/':
      return {State::number, left.number / right.number};
    default:
      return left;
  }
}

class FormulaParser {
 public:
  FormulaParser(std::string_view formula, const Lookup& lookup) : rest_(formula), lookup_(lookup) {}

  Outcome parse() {
    const Outcome outcome = expression(0);
    require(rest_.empty());
    return outcome;
  }

 private:
  Outcome expression(std::size_t level) {
    if (level == std::size(kOperators)) return operand();
    Outcome outcome = expression(level + 1);
    while (const char symbol = take(kOperators[level])) {
      outcome = combine(symbol, outcome, expression(level + 1));
    }
    return outcome;
  }

  Outcome operand() {
    if (take("(") != '\0') {
      const Outcome inner = expression(0);
      require(take(")") != '\0');
      return inner;
    }
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" )"));
    rest_.remove_prefix(word.size());
    if (is_modern(word)) {
      const std::optional<double> value = lookup_(word);
      if (!value) return {State::not_on_chip};
      return std::isfinite(*value) ? Outcome{State::number, *value} : Outcome{State::not_measured};
    }
    if (const auto number = parse_number<std::uint32_t>(word)) {
      return {State::number, static_cast<double>(*number)};
    }
    const std::string_view formula = formula_named(word);
    require(!formula.empty());
    return evaluate(formula, lookup_);
  }

  // Consumes and returns the next symbol if it is one of these; else '\0'.
  char take(std::string_view symbols) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (rest_.empty() || symbols.find(rest_.front()) == std::string_view::npos) return '\0';
    const char symbol = rest_.front();
    rest_.remove_prefix(1);
    return symbol;
  }

  void require(bool condition) const {
    if (!condition) throw std::logic_error("a formula is wrong before: " + std::string(rest_));
  }

  std::string_view rest_;
  const Lookup& lookup_;
};

}  // namespace

Outcome evaluate(std::string_view formula, const Lookup& lookup) {
  return FormulaParser(formula, lookup).parse();
}

double in_unit(double number, CounterUnit unit) {
  // A difference of counts from two passes can fall just below zero.
  number = std::max(number, 0.0);
  if (unit == CounterUnit::level) return std::min(std::ceil(number / 10), 10.0);
  if (unit == CounterUnit::ratio || unit == CounterUnit::percent) return number;
  constexpr double kRoundingError = 1e-3;
  return std::floor(number + kRoundingError);
}

}  // namespace gprof_lite::trace::counters
