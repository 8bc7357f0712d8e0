#pragma once

#include "launcher/stacks/symbols.h"

namespace gprof_lite::launcher::stacks {

// The function at this address and those inlined into it there, the outermost first, each with its
// line. Empty without DWARF for it.
std::vector<CodeLocation> locate_by_debug_info(Binary& binary, std::uint64_t address);

}  // namespace gprof_lite::launcher::stacks
