#pragma once

#include "analysis/report.h"

namespace gprof_lite::launcher {

// For a run in which no process reached us: whether the machine or the program is the cause.
analysis::Warning why_nothing_connected();
// The same, when --duration is up and the program runs on.
analysis::Warning why_nothing_connected_in_time();

}  // namespace gprof_lite::launcher
