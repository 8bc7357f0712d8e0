#pragma once

#include "launcher/child.h"
#include "launcher/collector.h"

namespace gprof_lite::launcher {

// Ends a run whose time is up. First every CUDA process hands over its records, so that the report
// is whole; then they and the program get SIGTERM, and SIGKILL if the program does not end.
void stop_program(Child& child, Collector& collector);

}  // namespace gprof_lite::launcher
