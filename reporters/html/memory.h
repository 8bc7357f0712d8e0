// Memory over time, for page/memory_chart.js.
#pragma once

#include <string>

#include "analysis/memory/memory.h"
#include "base/json_writer.h"
#include "reporters/print.h"

namespace gprof_lite::reporters::html {

// The key of the weight that has the area's peak in the flame graph.
std::string weight_of(const memory::Area& area);

// An array of what page/types.d.ts calls Area. It is empty without a report.
void write_areas(JsonWriter& json, const memory::Report* report, trace::Nanoseconds origin);

}  // namespace gprof_lite::reporters::html
