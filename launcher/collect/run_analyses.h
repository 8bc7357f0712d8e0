#pragma once

#include "analysis/report.h"
#include "launcher/cli/options.h"

namespace gprof_lite::launcher {

// Gives a process's report, live or imported, what only some options need: its advice, which takes
// its `events`, and the warnings that what was asked for cannot be shown. May throw ProfileError.
void run_analyses(const Options& options, analysis::ProcessReport& process);

// The first part of that: finds the steps and follows the memory. Then, with --steady or --brief,
// it leaves out all but the steps.
void analyse_whole_run(const Options& options, analysis::ProcessReport& process);

}  // namespace gprof_lite::launcher
