// Compares the peaks of GPU memory.
#pragma once

#include <span>

#include "analysis/compare/comparison.h"

namespace gprof_lite::analysis::compare {

// Sets the comparison's `memory`, and adds its warnings and notes. Does nothing if no run has
// memory figures, or if the selection's filter drops the row.
void add_peak_memory(std::span<const ComparedRun* const> baselines, const ComparedRun& now,
                     const Selection& selection, Comparison& comparison);

}  // namespace gprof_lite::analysis::compare
