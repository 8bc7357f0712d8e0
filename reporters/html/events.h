// The page's timeline, which page/events.js reads.
//
// It is a stream of records, one for each slice or group of slices, made of LEB128 numbers:
//
//   row            its index among all the rows of the page
//   gap            from the end of the row's last record, or from the origin
//   duration
//   name           twice its index, plus 1 for a group, which is named for its longest slice
//   details        their index    | for a group: how many slices it has
//   correlation    the change from the row's last, zigzag-encoded | their total duration
//
// The lanes, names and details that these indexes refer to follow as JSON.
#pragma once

#include <cstdint>

#include "analysis/timeline/timeline.h"
#include "reporters/print.h"

namespace gprof_lite::reporters::html {

// Writes at most about `max_records` records, and returns the JSON.
std::string write_events(const timeline::Timeline& timeline, std::uint64_t max_records,
                         const Style& style, const Write& write);

}  // namespace gprof_lite::reporters::html
