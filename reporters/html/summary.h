#pragma once

#include "analysis/timeline/timeline.h"
#include "reporters/print.h"

namespace gprof_lite::reporters::html {

// All of the page but its timeline, as the JSON that page/types.d.ts calls Summary.
void write_summary(const RunReport& run, const timeline::Timeline& timeline, const Style& style,
                   const Write& write);

}  // namespace gprof_lite::reporters::html
