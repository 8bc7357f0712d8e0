// What can be wrong with a merge though every process in it is whole. The codes are part of the
// JSON contract.
#pragma once

#include <vector>

#include "analysis/merge/members.h"
#include "analysis/merge/ranges.h"

namespace gprof_lite::analysis::merge {

std::vector<Warning> warnings_about(const Members& members, const MergedRanges& ranges);

}  // namespace gprof_lite::analysis::merge
