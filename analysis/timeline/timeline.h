// What the page and the trace need to know of the whole run before they write its first slice.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/report.h"
#include "analysis/timeline/slices.h"

namespace gprof_lite::analysis::timeline {

struct Process {
  const ProcessReport* report;
  std::string name;  // "rank 3 (node1:4919)", or as much of that as is known
  Layout layout;
  // The lane and row of each slice that does not nest.
  std::set<std::pair<std::uint32_t, std::uint32_t>> side_rows;
};

struct Timeline {
  std::vector<Process> processes;  // by rank
  trace::Nanoseconds origin = 0;   // the run's, unless a slice starts before that
  std::uint64_t slices = 0;
  std::vector<Warning> warnings;  // those that concern no one process
};

// Replays every process. It points into the run.
Timeline survey(const RunReport& run);

// For a Layout that lacks some.
std::string left_out_message(std::uint64_t slices);

// Appends the text as a JSON string.
void append_quoted(std::string& out, std::string_view text);

}  // namespace gprof_lite::analysis::timeline
