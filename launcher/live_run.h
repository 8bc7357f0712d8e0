#pragma once

#include <string_view>

#include "launcher/cli/options.h"

namespace gprof_lite::launcher {

// Runs the program under the injector, prints the report, and returns our exit status. `product`
// starts the "is profiling process" line. Throws Failure if the program cannot be started.
int profile_program(const Options& options, std::string_view product);

}  // namespace gprof_lite::launcher
