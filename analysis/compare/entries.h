// Pairs the rows of two runs and gives each pair a verdict.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "analysis/compare/side.h"
#include "analysis/trim.h"

namespace gprof_lite::analysis::compare {

// Those up to `gone` are changes.
enum class Verdict : std::uint8_t {
  more_bytes,
  slower,
  more_calls,
  more_per_step,
  added,
  faster,
  fewer_calls,
  fewer_bytes,
  gone,
  too_noisy,
  unknown,  // a trimmed baseline may have had it
  unchanged,
};

struct Entry {
  Kind kind;
  std::string name;
  std::string domain;
  std::optional<std::uint32_t> rank;  // if it is of one rank alone
  std::optional<Figures> base;
  std::optional<Figures> now;
  std::optional<double> noise;  // a fraction
  Verdict verdict = Verdict::unchanged;
  bool regression = false;

  [[nodiscard]] bool changed() const { return verdict <= Verdict::gone; }
  // Of the total time, as a fraction. None unless both sides have a time.
  [[nodiscard]] std::optional<double> change() const;
};

// The rows of some processes, added up.
struct Pool {
  explicit Pool(std::span<const Process* const> processes);

  Rows rows;  // but for those that a trimmed process may have lost
  std::map<std::string, std::string> symbols;
  std::set<Kind> trimmed;
};

struct Entries {
  std::vector<Entry> rows;    // those that the filter keeps
  std::vector<Entry> totals;  // of their kernels, and of their copies
};

// `threshold` is a fraction.
Entries pair_rows(const Pool& base, const Pool& now, double threshold, const Selection& selection);

}  // namespace gprof_lite::analysis::compare
