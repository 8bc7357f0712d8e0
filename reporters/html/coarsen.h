// Keeps the timeline of a very long run to a size that a browser holds.
#pragma once

#include <cstdint>

#include "analysis/timeline/timeline.h"
#include "reporters/print.h"

namespace gprof_lite::reporters::html {

// Parts one row's slices into groups. A slice that lasts for the resolution or longer stays alone,
// and the others join a group that began less than that before them.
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

// The finest, of 1, 2 or 5 times a power of ten, that leaves at most so many groups. It is 0, which
// joins nothing, if the slices themselves are few enough.
trace::Nanoseconds choose_resolution(const timeline::Timeline& timeline, std::uint64_t most);

}  // namespace gprof_lite::reporters::html
