// Merges short slices, so that the timeline of a very long run fits in a browser.
#pragma once

#include <cstdint>

#include "analysis/timeline/timeline.h"
#include "reporters/print.h"

namespace gprof_lite::reporters::html {

// Splits one row's slices into groups. A slice at least as long as the resolution stays alone. A
// shorter one joins the current group if that began less than the resolution before it.
class Grouping {
 public:
  bool starts_group(trace::Span time, trace::Nanoseconds resolution) {
    const bool is_long = time.duration() >= resolution;
    if (!is_long && is_open_ && time.start - start_ < resolution) return false;
    start_ = time.start;
    is_open_ = !is_long;
    return true;
  }

 private:
  trace::Nanoseconds start_ = 0;
  bool is_open_ = false;
};

// The finest resolution, of 1, 2 or 5 times a power of ten, that leaves at most `max_groups`. It is
// 0, which merges nothing, if there are no more slices than that.
trace::Nanoseconds choose_resolution(const timeline::Timeline& timeline, std::uint64_t max_groups);

}  // namespace gprof_lite::reporters::html
