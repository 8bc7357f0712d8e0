// Prints a comparison in each format.
#pragma once

#include "analysis/compare/listing.h"
#include "reporters/print.h"

namespace gprof_lite::reporters {

// As text or CSV, without its warnings.
void print_comparison(const compare::Comparison& comparison, const Style& style,
                      const Write& write);
// A whole comment, with the warnings, within the size that GitHub allows.
std::string to_markdown(const compare::Comparison& comparison, const Style& style);

}  // namespace gprof_lite::reporters
