// Reads the output of --json as a baseline.
#pragma once

#include <cstdio>
#include <optional>

#include "analysis/compare/compared_run.h"

namespace gprof_lite::analysis::compare {

// Streams a file or a pipe in UTF-8, UTF-16 or UTF-32. Returns none if it does not start like JSON,
// and throws trace::ProfileError if it does but is not a report.
std::optional<ComparedRun> read_report(std::FILE* file);

}  // namespace gprof_lite::analysis::compare
