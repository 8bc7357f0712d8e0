// What the formats of a comparison share: their wording, and which rows they list.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/compare/comparison.h"

namespace gprof_lite::analysis::compare {

struct Term {
  std::string_view key;  // in JSON
  std::string_view text;
};
Term term_for(Kind kind);
Term term_for(Verdict verdict);

// The rows' printable names, with their ranks and domains, shortened to `width` if that is given.
std::vector<std::string> display_names(std::span<const Entry* const> rows,
                                       std::optional<std::size_t> width);

// The change in what the verdict is about: calls, bytes or time. Only a time has noise.
std::optional<double> judged_change(const Entry& row);
std::optional<double> judged_noise(const Entry& row);
// What follows the baseline's name if there are others.
std::string baselines_text(const Comparison& comparison);

// As "+10.2%" and "2.4%".
std::string change_text(double fraction);
std::string noise_text(double fraction);

struct Listing {
  std::vector<const Entry*> rows;
  std::size_t left_out = 0;  // by --top
};
// Lists the rows that changed or may have; with `all`, for CSV and JSON, every row.
Listing list_rows(const Comparison& comparison, const Trim& trim, bool all);
// The rows that always follow those: the totals, the step and the peaks of memory.
std::vector<const Entry*> summary_rows(const Comparison& comparison);
std::string_view summary_type(const Entry& row);

// One sentence, such as "2 regressions above 5%."
std::string conclusion(const Comparison& comparison);
// How many rows have each kind of verdict.
std::string verdict_counts(const Comparison& comparison);

}  // namespace gprof_lite::analysis::compare
