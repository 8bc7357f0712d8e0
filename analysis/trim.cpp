#include "analysis/trim.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace gprof_lite::analysis {
namespace {

using Candidate = Trim::Candidate;

std::uint64_t average_of(const Candidate& row) { return row.calls > 0 ? row.total / row.calls : 0; }

template <auto Field>
bool is_greater(const Candidate& left, const Candidate& right) {
  return left.*Field > right.*Field;
}

struct RowOrder {
  std::string_view key;
  bool (*before)(const Candidate&, const Candidate&);
};

constexpr std::array<RowOrder, 6> kRowOrders = {{
    {"time", is_greater<&Candidate::total>},
    {"calls", is_greater<&Candidate::calls>},
    {"avg",
     [](const auto& left, const auto& right) { return average_of(left) > average_of(right); }},
    {"min", is_greater<&Candidate::min>},
    {"max", is_greater<&Candidate::max>},
    {"name", [](const auto& left, const auto& right) { return left.name < right.name; }},
}};

std::shared_ptr<const regex_t> compile(const std::string& pattern) {
  auto regex = std::make_unique<regex_t>();
  if (const int error = regcomp(regex.get(), pattern.c_str(), REG_EXTENDED | REG_NOSUB)) {
    std::array<char, 128> reason{};
    regerror(error, regex.get(), reason.data(), reason.size());
    throw std::invalid_argument(
        fmt::format("a regular expression as for grep -E [{}]", reason.data()));
  }
  return {regex.release(), [](regex_t* compiled) {
            regfree(compiled);
            delete compiled;
          }};
}

}  // namespace

void Trim::sort_by(const std::string& key) {
  const auto* order = std::ranges::find(kRowOrders, key, &RowOrder::key);
  if (order == kRowOrders.end()) throw std::invalid_argument("the name of a column");
  sort_key_ = order->key;
}

void Trim::keep_matching(const std::string& pattern) {
  for (std::size_t at = 0; (at = pattern.find('\\', at)) != std::string::npos; at += 2) {
    // POSIX would silently read \d as the letter d.
    if (pattern[at + 1] == 'd') throw std::invalid_argument("[0-9] for a digit, as grep -E does");
  }
  pattern_ = filters() ? pattern_ + '|' + pattern : pattern;
  expression_ = compile(pattern_);
}

bool Trim::matches(std::string_view name) const {
  return !filters() || regexec(expression_.get(), std::string(name).c_str(), 0, nullptr, 0) == 0;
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

void Trim::fit_terminal() {
  constexpr std::size_t kRowsOnTerminal = 20;
  if (drops_rows()) return;
  top = kRowsOnTerminal;
  fits_terminal_ = true;
}

Trim Trim::of_ranges() const {
  constexpr std::size_t kRangesOnTerminal = 5;
  Trim trim = *this;
  if (fits_terminal_) trim.top = kRangesOnTerminal;
  return trim;
}

std::string Trim::left_out(std::string_view what) const {
  if (fits_terminal_) return fmt::format("Left out on a terminal: {}. -s prints all.", what);
  const char* by = !top ? "--filter" : filters() ? "--filter and --top" : "--top";
  return fmt::format("Left out by {}: {}.", by, what);
}

}  // namespace gprof_lite::analysis
