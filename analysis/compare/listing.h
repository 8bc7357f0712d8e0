// What the formats of a comparison share: their words, and which rows they list.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/compare/comparison.h"

namespace gprof_lite::analysis::compare {

struct Term {
  std::string_view key;  // for programs
  std::string_view text;
};
Term term_for(Kind kind);
Term term_for(Verdict verdict);

// With its domain and its rank, if it has them.
std::string full_name(const Entry& entry);

// As "+10.2%" and "2.4%".
std::string change_text(double fraction);
std::string noise_text(double fraction);

struct Listing {
  std::vector<const Entry*> rows;
  std::size_t left_out = 0;  // by --top
};
// People are shown the rows that moved, and programs all of them.
Listing list_rows(const Comparison& comparison, const Trim& trim, bool all);

// One sentence, such as "2 regressions above 5%."
std::string conclusion(const Comparison& comparison);
// How many rows have each kind of verdict.
std::string tally_sentence(const Comparison& comparison);

}  // namespace gprof_lite::analysis::compare
