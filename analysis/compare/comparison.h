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

struct Comparison {
  std::string baseline;              // the file whose figures are shown
  double threshold = 0;              // percent
  bool fails_on_regression = false;  // --fail-above was given
  bool comparable = false;           // whether both sides have times for the same work
  // Regressions, then other changes, then the rest; each from the largest difference in time down.
  std::vector<Entry> rows;
  std::vector<Entry> totals;
  std::optional<Entry> step;
  std::vector<std::string> notes;  // on the baselines whose steps are not compared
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
