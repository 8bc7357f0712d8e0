// Pairs the rows of two runs and gives each pair a verdict.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "analysis/compare/compared_run.h"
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
  unknown,  // --top or --filter may have removed it from the baseline; or a peak is in doubt
  unchanged,
};

struct Entry {
  Kind kind;
  std::string name;
  std::string domain;
  std::optional<std::uint32_t> rank;  // set if the row compares a single rank
  std::optional<RowStatistics> base;
  std::optional<RowStatistics> now;
  std::optional<double> noise;  // a fraction
  Verdict verdict = Verdict::unchanged;
  bool regression = false;

  [[nodiscard]] bool changed() const { return verdict <= Verdict::gone; }
  // The change in total time, or in a peak of memory, as a fraction. None unless both sides have
  // one.
  [[nodiscard]] std::optional<double> change() const;
};

// The rows of some processes, added up.
struct MergedRows {
  explicit MergedRows(std::span<const Process* const> processes);

  Rows rows;  // except those that a trimmed process may have lost
  std::map<std::string, std::string> symbols;
  std::set<Kind> trimmed;
};

struct Entries {
  std::vector<Entry> rows;    // those that the filter keeps
  std::vector<Entry> totals;  // of the kernels among them, and of the copies
};

// `threshold` is a fraction.
Entries pair_rows(const MergedRows& base, const MergedRows& now, double threshold,
                  const Selection& selection);

}  // namespace gprof_lite::analysis::compare
