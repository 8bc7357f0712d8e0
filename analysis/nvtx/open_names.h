#pragma once

#include "analysis/attribution/open_ranges.h"

namespace gprof_lite::analysis::nvtx {
using OpenNames = attribution::OpenRanges;
}
