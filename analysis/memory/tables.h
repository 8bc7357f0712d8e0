#pragma once

#include "analysis/memory/memory.h"

namespace gprof_lite::analysis::memory {

// The keys of the sections, in the order in which they are printed.
inline constexpr std::string_view kGpus = "gpus";
inline constexpr std::string_view kAtPeak = "at_peak";
inline constexpr std::string_view kTables[] = {kGpus,    kAtPeak,   "growing", "at_exit",   "churn",
                                               "pinned", "managed", "failed",  "at_failure"};

Sections tables_of(const Report& report, const ProcessReport& process);
// Of any GPU, in the section kGpus of a process or a merge.
std::uint64_t highest_peak(const Section& gpus);

}  // namespace gprof_lite::analysis::memory
