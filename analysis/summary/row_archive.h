// Turns the large part of a report, its rows and NVTX ranges, into bytes and back. The bytes are
// for this process alone: they are neither a stored format nor checked.
#pragma once

#include <string>
#include <string_view>

#include "analysis/report.h"

namespace gprof_lite::analysis {

// Removes them from the report.
std::string take_rows(ProcessReport& report);
void restore_rows(ProcessReport& report, std::string_view bytes);

}  // namespace gprof_lite::analysis
