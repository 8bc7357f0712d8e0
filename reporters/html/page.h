// One self-contained page with the advice, the tables and a timeline.
#pragma once

#include <cstdint>
#include <string_view>

#include "analysis/timeline/timeline.h"
#include "reporters/html/frame_table.h"
#include "reporters/print.h"

namespace gprof_lite::reporters::html {

// Every page that we write starts with this.
inline constexpr std::string_view kOpening = "<!doctype html>\n<!-- Written by gprof-lite. -->\n";

// With more than `max_events` the timeline is coarsened.
void write_page(const RunReport& run, const timeline::Timeline& timeline, const Style& style,
                std::uint64_t max_events, const Write& write);

// The page's data except its timeline and call stacks, as the JSON that page/types.d.ts calls
// Summary.
void write_summary(const RunReport& run, const timeline::Timeline& timeline, const Style& style,
                   const Write& write);
// The timeline: writes at most about `max_records` records, and returns the JSON of its lanes.
// Their call stacks go into `frames`.
std::string write_events(const timeline::Timeline& timeline, std::uint64_t max_records,
                         const Style& style, FrameTable& frames, const Write& write);
// The JSON that page/types.d.ts calls FlameData, whose stacks go into `frames`.
void write_flame_graphs(const timeline::Timeline& timeline, FrameTable& frames, const Write& write);

}  // namespace gprof_lite::reporters::html
