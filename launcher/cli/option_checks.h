#pragma once

#include <span>

#include "launcher/cli/options.h"

namespace gprof_lite::launcher {

// Checks the options as a set: refuses those that conflict, fills in the defaults that depend on
// others, and adds a notice for each of those `given` that will have no effect. Throws Failure.
void finalize_options(Options& options, std::span<const OptionSpec* const> given);

}  // namespace gprof_lite::launcher
