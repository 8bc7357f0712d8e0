// Finds a program's main loop in its GPU work. docs/steps.md states the method.
#pragma once

#include <vector>

#include "analysis/steps/sequence.h"

namespace gprof_lite::analysis::steps {

struct Loop {
  std::size_t length = 0;  // the operations in a usual iteration
  // Iteration i has the items from cuts[i] to cuts[i + 1]. Those at either end may be of other
  // work.
  std::vector<std::size_t> cuts;
};

// Without cuts if there is no loop.
Loop find_loop(const Sequence& sequence);

}  // namespace gprof_lite::analysis::steps
