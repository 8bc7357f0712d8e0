// Invariants for any fuzzed input, in addition to the sanitizers' checks.
#pragma once

#include <cstdint>

#include "analysis/report.h"

namespace gprof_lite::fuzz {

// Aborts, which libFuzzer reports as a crash.
void require(bool condition, const char* promise);

// Prints every view that the report allows: as text, in a style chosen by `choice`, which must hold
// no control characters; and as JSON, which must parse.
void check_printing(const analysis::ProcessReport& process, std::uint8_t choice);

}  // namespace gprof_lite::fuzz
