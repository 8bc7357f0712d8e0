#pragma once

#include <vector>

#include "analysis/steps/steps.h"

namespace gprof_lite::analysis::memory {

// What must be known before the blocks are followed.
struct Survey {
  struct StepEnd {
    trace::Nanoseconds time;
    bool follows_step;  // or else a pause that was set aside
  };

  // When the host queued the last work of each step. It may be far ahead of the GPU, and only at
  // these moments is it at the same line each time.
  std::vector<StepEnd> step_ends;
  std::vector<trace::FailedCall> refusals;  // by time
};

// `steps` is null without a loop.
Survey survey(trace::EventSource& events, const steps::Steps* steps);

}  // namespace gprof_lite::analysis::memory
