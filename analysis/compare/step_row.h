// The row that compares the wall time of a step. docs/compare.md states the method.
#pragma once

#include <span>

#include "analysis/compare/comparison.h"

namespace gprof_lite::analysis::compare {

// Adds the row if both sides have the same steps, and a note if only one has them.
void add_step_row(std::span<const ComparedRun* const> baselines, const ComparedRun& now,
                  const Selection& selection, Comparison& comparison);

}  // namespace gprof_lite::analysis::compare
