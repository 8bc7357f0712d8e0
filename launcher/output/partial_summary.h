#pragma once

#include <chrono>

#include "launcher/cli/options.h"
#include "launcher/collect/receiver.h"
#include "launcher/output/printer.h"

namespace gprof_lite::launcher {

// Prints the summary of what has been collected, where messages go. It returns once it has a copy
// of the running processes' figures; formatting and writing happen in the background. The printer
// must not be busy.
void print_partial_summary(Receiver& receiver, const EndedProcesses& ended,
                           std::chrono::duration<double> elapsed, const Options& options,
                           Printer& printer);

}  // namespace gprof_lite::launcher
