#pragma once

#include <string>

#include "reporters/report.h"

namespace gprof_lite::reporters::text {

// nvprof's "Unified Memory profiling result", after an empty line. Empty if there is nothing in it.
std::string unified_memory_block(const ProcessReport& process);

}  // namespace gprof_lite::reporters::text
