#pragma once

#include <string>

namespace gprof_lite::launcher {

std::string help_text();
std::string version_text();

// docs/nvprof-flags.md
std::string flags_page();

}  // namespace gprof_lite::launcher
