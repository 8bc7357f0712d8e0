// What --html and --export-trace need to know about the whole run before they write any slice.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/report.h"
#include "analysis/timeline/slices.h"

namespace gprof_lite::analysis::timeline {

struct Process {
  const ProcessReport* report;
  std::string name;  // "rank 3 (node1:4919)", or as much of that as is known
  Layout layout;
};

struct Timeline {
  std::vector<Process> processes;  // by rank
  trace::Nanoseconds origin = 0;   // the run's, unless a slice starts before that
  std::uint64_t slices = 0;
  std::vector<Warning> warnings;  // about the run, not about one process
};

// Replays every process. The result points into `run`.
Timeline build_timeline(const RunReport& run);

// The warning for a Layout whose `left_out` is not 0.
std::string left_out_message(std::uint64_t slices);

}  // namespace gprof_lite::analysis::timeline
