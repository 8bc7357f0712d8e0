#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "reporters/report.h"

namespace gprof_lite::reporters::text {

// nvprof's default report of one process: its warnings, the table of GPU activities and API calls,
// and the unified memory block. Given the width of a terminal, long names are shortened to fit it.
std::string summary(const ProcessReport& process, std::optional<std::size_t> terminal_width);

}  // namespace gprof_lite::reporters::text
