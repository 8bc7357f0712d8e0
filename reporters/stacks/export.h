// The files of --export-stacks.
#pragma once

#include "reporters/print.h"

namespace gprof_lite::reporters::stack_export {

// What each format begins with.
inline constexpr std::string_view kFoldedOpening = "[ns of ";
inline constexpr std::string_view kPprofOpening{"\x32\x00\x32\x0agprof-lite", 14};

// A line for each stack: its frames, separated by semicolons, and its weight. Unless `merge`, the
// stacks of several processes each start with their process.
void write_folded(const RunReport& run, const stacks::Weight& weight, bool merge,
                  const Write& write);

// Not yet compressed. It has all the weights, and `weight` is the one that pprof shows first.
void write_pprof(const RunReport& run, const stacks::Weight& weight, const Write& write);

}  // namespace gprof_lite::reporters::stack_export
