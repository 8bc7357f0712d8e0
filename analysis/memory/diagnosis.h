#pragma once

#include "analysis/memory/memory.h"

namespace gprof_lite::analysis::memory {

struct Diagnosis {
  std::string_view cause;  // as in JSON
  std::string text;        // the evidence, and what to do
};

// Why a request was refused.
Diagnosis diagnose(const Refusal& refusal);
// It has the request, the largest holders and the diagnosis.
Warning out_of_memory(const Refusal& refusal, const Area& area);

}  // namespace gprof_lite::analysis::memory
