#include "analysis/timeline/timeline.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/merge/merger.h"
#include "analysis/timeline/lanes.h"

namespace gprof_lite::analysis::timeline {

Timeline build_timeline(const RunReport& run) {
  Timeline timeline{.origin = run.origin, .warnings = run.warnings};
  if (run.merged) std::ranges::copy(run.merged->warnings, std::back_inserter(timeline.warnings));
  for (const ProcessReport& report : run.processes) {
    Process process{&report, describe(merge::member_of(report, ""))};
    process.layout = lay_out(report, Detail::times_only, [&](const Slice& slice) {
      timeline.origin = std::min(timeline.origin, slice.time.start);
      ++timeline.slices;
    });
    timeline.processes.push_back(std::move(process));
  }
  std::ranges::sort(timeline.processes, merge::precedes,
                    [](const Process& process) { return merge::member_of(*process.report, ""); });
  return timeline;
}

std::string left_out_message(std::uint64_t slices) {
  return fmt::format(
      "The timeline lacks {} events, because more than {} overlapped. Look for NVTX ranges that "
      "never end.",
      slices, Lanes::kMaxRows);
}

}  // namespace gprof_lite::analysis::timeline
