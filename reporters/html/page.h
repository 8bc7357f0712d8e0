// One self-contained page with the advice, the tables and a timeline.
#pragma once

#include <cstdint>
#include <string_view>

#include "analysis/timeline/timeline.h"
#include "reporters/print.h"

namespace gprof_lite::reporters::html {

// How every page of ours begins.
inline constexpr std::string_view kOpening = "<!doctype html>\n<!-- Written by gprof-lite. -->\n";

// Past `most_events` the timeline is coarsened.
void write_page(const RunReport& run, const timeline::Timeline& timeline, const Style& style,
                std::uint64_t most_events, const Write& write);

}  // namespace gprof_lite::reporters::html
