#pragma once

#include <string_view>

#include "launcher/cli/options.h"

namespace gprof_lite::launcher {

// Runs the program under the injector, prints the report, and returns our exit status. `product`
// opens the first line of each process. Throws Failure, and then nothing has run.
int profile_program(const Options& options, std::string_view product);

}  // namespace gprof_lite::launcher
