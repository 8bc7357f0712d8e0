#pragma once

#include "launcher/cli/options.h"

namespace gprof_lite::launcher {

// Prints the reports of the saved profiles, and returns our exit status. One that cannot be read
// does not stop the others. Throws Failure.
int import_profiles(const Options& options);

}  // namespace gprof_lite::launcher
