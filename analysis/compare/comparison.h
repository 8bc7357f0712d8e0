// What changed between a baseline and this run.
//
//   profile, JSON report ─▶ ComparedRun ─┐
//                                        ├─▶ MergedRows ─▶ Entries ─▶ Comparison ─▶ each format
//   RunReport ────────────▶ ComparedRun ─┘
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/compare/entries.h"
#include "analysis/compare/lines.h"

namespace gprof_lite::analysis::compare {

// Its rows have only bytes.
struct PeakMemory {
  std::string baseline;  // the file whose peaks are shown, if any
  Entry highest;         // of any process on any GPU
  // If that is no regression: of the other peaks that are, the one that grew most.
  std::optional<Entry> lower;
  std::uint32_t lower_device = 0;
  std::vector<LargerLine> lines;  // of the regression

  // The row that is one, or null.
  [[nodiscard]] const Entry* regression() const {
    if (lower) return &*lower;
    return highest.regression ? &highest : nullptr;
  }
  [[nodiscard]] bool is_unknown() const { return highest.verdict == Verdict::unknown; }
};

struct Comparison {
  std::string baseline;              // the file whose figures are shown
  double threshold = 0;              // percent
  bool fails_on_regression = false;  // --fail-above was given
  bool comparable = false;           // whether both sides have times for the same work
  // Regressions, then other changes, then the rest; each from the largest difference in time down.
  std::vector<Entry> rows;
  std::vector<Entry> totals;
  std::optional<Entry> step;
  std::optional<PeakMemory> memory;  // if either side has memory figures
  std::vector<std::string> notes;    // on what is not compared of steps and memory
  std::vector<SlowerLine> lines;
  std::vector<Warning> warnings;
  std::vector<std::string> baselines;  // all the files
  std::size_t baseline_runs = 0;       // whose steps are compared

  [[nodiscard]] std::size_t regressions() const;
  [[nodiscard]] bool passed() const { return comparable && regressions() == 0; }
};

// `fail_above` is a percentage. Rows that the selection's filter drops are not compared.
// There is at least one baseline.
Comparison compare(std::span<const ComparedRun> baselines, const ComparedRun& now,
                   std::optional<double> fail_above, const Selection& selection);

}  // namespace gprof_lite::analysis::compare
