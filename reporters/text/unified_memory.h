#pragma once

#include <string>

#include "analysis/report.h"
#include "reporters/print.h"
#include "reporters/text/messages.h"

namespace gprof_lite::reporters::text {

// nvprof's "Unified Memory profiling result", after an empty line. Empty if there is nothing in it.
std::string unified_memory_block(const UnifiedMemoryStatistics& statistics,
                                 const ObjectNames& objects, Subject subject, const Style& style);

}  // namespace gprof_lite::reporters::text
