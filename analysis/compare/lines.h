// The lines of the user's code that take longer, or hold more memory, than in the baseline. They
// explain a change and decide nothing: a line's time has no measure of its noise.
#pragma once

#include <string>
#include <vector>

#include "analysis/compare/compared_run.h"

namespace gprof_lite::analysis::compare {

struct SlowerLine {
  Site now;
  trace::Nanoseconds base_gpu_time = 0;
  trace::Nanoseconds base_idle_time = 0;
  bool has_more_gpu_time = false;  // at least one of these two is set
  bool has_more_idle_time = false;

  // "GPU time 1.00 ms -> 2.00 ms", and likewise for idle time.
  [[nodiscard]] std::string change() const;
};

// The few that grew most. The baseline's times are multiplied by `scale`.
std::vector<SlowerLine> slower_lines(const ComparedRun& base, const ComparedRun& now, double scale,
                                     double threshold);

struct LargerLine {
  Site now;
  std::uint64_t base_bytes = 0;

  // "1.00MB -> 2.00MB"
  [[nodiscard]] std::string change() const;
};

// The few whose memory at the peak grew most.
std::vector<LargerLine> larger_lines(const Peak& base, const Peak& now);

}  // namespace gprof_lite::analysis::compare
