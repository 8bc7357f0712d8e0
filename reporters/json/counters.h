#pragma once

#include "analysis/counters/report.h"
#include "reporters/json/values.h"

namespace gprof_lite::reporters::json {

// Fills in a kernel's `metrics`, and adds `event_counts` and `roofline` where it has them.
void add_counters(const counters::KernelCounters& kernel, Json& row);

}  // namespace gprof_lite::reporters::json
