#pragma once

#include <string>
#include <utility>
#include <vector>

#include "launcher/cli/options.h"

namespace gprof_lite::launcher {

using Variables = std::vector<std::pair<std::string, std::string>>;

// The variables that bring our libraries into the program and its descendants, and lead them to
// the socket. `opens_at` is as in Settings. Throws Failure if a library is missing.
Variables profiling_variables(const Options& options, const std::string& socket,
                              std::uint64_t opens_at = 0);

}  // namespace gprof_lite::launcher
