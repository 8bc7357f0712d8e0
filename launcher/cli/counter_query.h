#pragma once

#include "launcher/cli/options.h"

namespace gprof_lite::launcher {

// Prints the lists of --query-metrics and --query-events, and returns the exit status.
int answer_queries(const Options& options);

}  // namespace gprof_lite::launcher
