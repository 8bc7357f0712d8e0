#pragma once

#include <string>

#include "reporters/report.h"

namespace gprof_lite::reporters {

// The document that docs/report.schema.json describes, with a final newline.
std::string json_report(const RunReport& run);

}  // namespace gprof_lite::reporters
