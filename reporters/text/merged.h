#pragma once

#include <string>

#include "analysis/merge/merger.h"
#include "reporters/print.h"

namespace gprof_lite::reporters::text {

// Each distinct warning once, with the processes that have it. The merge's own warnings are left
// out.
std::string member_warning_lines(const merge::MergedReport& merged);

// The summary halves that `views` asks for, the slowest process, unified memory and NVTX ranges.
// Nothing if no process was traced.
void print_merged(const merge::MergedReport& merged, bool complete, const Views& views,
                  const Style& style, const Write& write);

}  // namespace gprof_lite::reporters::text
