#pragma once

#include <string>
#include <vector>

#include "reporters/print.h"
#include "reporters/report.h"

namespace gprof_lite::reporters::text {

struct SummaryParts {
  const Row* range = nullptr;                 // if this is the table of an NVTX range
  const std::vector<Row>* kernels = nullptr;  // with `copies`, or neither for no GPU section
  const std::vector<Row>* copies = nullptr;
  const std::vector<Row>* api_calls = nullptr;
};

// One table of totals by name. A section without rows is a sentence that says so.
std::string summary_table(const SummaryParts& parts, const Style& style);

}  // namespace gprof_lite::reporters::text
