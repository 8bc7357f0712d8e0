#pragma once

#include "analysis/merge/merger.h"
#include "base/buffered_output.h"
#include "reporters/print.h"

namespace gprof_lite::reporters::json {

// The object that is the document's `merged`.
void print_merged(const merge::MergedReport& merged, bool complete, const Style& style,
                  BufferedOutput& out);

}  // namespace gprof_lite::reporters::json
