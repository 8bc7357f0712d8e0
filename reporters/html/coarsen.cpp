#include "reporters/html/coarsen.h"

#include <array>
#include <map>
#include <utility>

#include "analysis/timeline/slices.h"

namespace gprof_lite::reporters::html {
namespace {

// From a microsecond to some hours.
constexpr auto kResolutions = [] {
  std::array<trace::Nanoseconds, 32> steps{1000, 2000, 5000};
  for (std::size_t step = 3; step < steps.size(); ++step) steps[step] = 10 * steps[step - 3];
  return steps;
}();

}  // namespace

// Work comes in bursts, so the length of the run says little. One replay tries every resolution.
trace::Nanoseconds choose_resolution(const timeline::Timeline& timeline, std::uint64_t max_groups) {
  if (timeline.slices <= max_groups) return 0;
  std::array<std::uint64_t, kResolutions.size()> groups{};
  std::size_t finest = 0;
  for (const timeline::Process& process : timeline.processes) {
    using Groupings = std::array<Grouping, kResolutions.size()>;
    std::map<std::pair<std::uint32_t, std::uint32_t>, Groupings> rows;
    lay_out(*process.report, timeline::Detail::times_only, [&](const timeline::Slice& slice) {
      Groupings& row = rows[{slice.lane, slice.row}];
      for (std::size_t step = finest; step < kResolutions.size(); ++step) {
        if (row[step].starts_group(slice.time, kResolutions[step])) ++groups[step];
      }
      while (groups[finest] > max_groups && finest + 1 < kResolutions.size()) ++finest;
    });
  }
  return kResolutions[finest];
}

}  // namespace gprof_lite::reporters::html
