#pragma once

#include <vector>

#include "analysis/steps/steps.h"

namespace gprof_lite::analysis::memory {

// What must be known before the blocks are followed.
struct Survey {
  // When the host queued the last work of each step. It may be far ahead of the GPU, and only at
  // these moments is it at the same line each time.
  std::vector<trace::Nanoseconds> step_ends;
  std::vector<trace::FailedCall> refusals;  // by time
};

// `steps` is null without a loop.
Survey survey(trace::EventSource& events, const steps::Steps* steps);

}  // namespace gprof_lite::analysis::memory
