#include "analysis/trim.h"

#include <fmt/format.h>
#include <regex.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace gprof_lite::analysis {
namespace {

using Candidate = Trim::Candidate;

std::uint64_t average_of(const Candidate& row) { return row.calls > 0 ? row.total / row.calls : 0; }

template <auto Figure>
bool has_more(const Candidate& left, const Candidate& right) {
  return left.*Figure > right.*Figure;
}

struct RowOrder {
  std::string_view key;
  bool (*before)(const Candidate&, const Candidate&);
};

constexpr std::array<RowOrder, 6> kRowOrders = {{
    {"time", has_more<&Candidate::total>},
    {"calls", has_more<&Candidate::calls>},
    {"avg",
     [](const auto& left, const auto& right) { return average_of(left) > average_of(right); }},
    {"min", has_more<&Candidate::min>},
    {"max", has_more<&Candidate::max>},
    {"name", [](const auto& left, const auto& right) { return left.name < right.name; }},
}};

}  // namespace

// POSIX's, because std::regex recurses for each character and a kernel's name can have thousands.
class Trim::Expression {
 public:
  explicit Expression(const std::string& pattern) {
    if (const int error = regcomp(&compiled_, pattern.c_str(), REG_EXTENDED | REG_NOSUB)) {
      std::array<char, 128> reason{};
      regerror(error, &compiled_, reason.data(), reason.size());
      throw std::invalid_argument(
          fmt::format("a regular expression as for grep -E [{}]", reason.data()));
    }
  }
  Expression(const Expression&) = delete;
  Expression& operator=(const Expression&) = delete;
  ~Expression() { regfree(&compiled_); }

  [[nodiscard]] bool is_in(const std::string& text) const {
    return regexec(&compiled_, text.c_str(), 0, nullptr, 0) == 0;
  }

 private:
  regex_t compiled_{};
};

void Trim::sort_by(const std::string& key) {
  const auto* order = std::ranges::find(kRowOrders, key, &RowOrder::key);
  if (order == kRowOrders.end()) throw std::invalid_argument("the name of a column");
  sort_key_ = order->key;
}

void Trim::keep_matching(const std::string& pattern) {
  for (std::size_t at = 0; (at = pattern.find('\\', at)) != std::string::npos; at += 2) {
    // It would quietly match the letter.
    if (pattern[at + 1] == 'd') throw std::invalid_argument("[0-9] for a digit, as grep -E does");
  }
  pattern_ = filters() ? pattern_ + '|' + pattern : pattern;
  expression_ = std::make_shared<const Expression>(pattern_);
}

bool Trim::matches(std::string_view name) const {
  return !filters() || expression_->is_in(std::string(name));
}

Trim Trim::within(std::string_view range) const {
  Trim inner = *this;
  if (matches(range)) inner.expression_.reset();
  return inner;
}

std::vector<std::size_t> Trim::choose(std::span<const Candidate> rows) const {
  std::vector<std::size_t> chosen;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (rows[index].wanted) chosen.push_back(index);
  }
  if (!sort_key_.empty()) {
    const auto before = std::ranges::find(kRowOrders, sort_key_, &RowOrder::key)->before;
    std::ranges::sort(chosen, [&](std::size_t left, std::size_t right) {
      return left < right ? !before(rows[right], rows[left]) : before(rows[left], rows[right]);
    });
  }
  if (top && chosen.size() > *top) chosen.resize(*top);
  return chosen;
}

std::string Trim::left_out(std::string_view what) const {
  const char* by = !top ? "--filter" : filters() ? "--filter and --top" : "--top";
  return fmt::format("Left out by {}: {}.", by, what);
}

}  // namespace gprof_lite::analysis
