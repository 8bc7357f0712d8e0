#pragma once

#include <string>
#include <vector>

#include "launcher/cli/options.h"

namespace gprof_lite::launcher {

// Reads the words after our own name. Options end at "--" or at the first word that is not one.
// Throws Failure.
Options parse_command_line(const std::vector<std::string>& words);

}  // namespace gprof_lite::launcher
