#pragma once

#include "analysis/advice/advice.h"
#include "analysis/steps/kinds.h"

namespace gprof_lite::analysis::advice {

// Puts the fix in the framework's own terms, where it has any.
void reword_for(steps::Framework framework, Finding& finding);
// For a finding outside the steps, or in a program that has none.
void reword_as_one_off(Finding& finding);

}  // namespace gprof_lite::analysis::advice
