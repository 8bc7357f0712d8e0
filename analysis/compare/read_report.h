// Reads the document of --json as a baseline.
#pragma once

#include <istream>
#include <optional>

#include "analysis/compare/side.h"

namespace gprof_lite::analysis::compare {

// In UTF-8 or UTF-16. None if the stream does not start as JSON would. Throws std::invalid_argument
// with a sentence that completes "cannot read FILE: ".
std::optional<Side> read_report(std::istream& in);

}  // namespace gprof_lite::analysis::compare
