#pragma once

#include "base/buffered_output.h"
#include "reporters/print.h"
#include "trace/stream.h"

namespace gprof_lite::reporters::json {

// The array of a process's `events`, one to a line, in one replay.
void print_events(trace::EventSource& events, trace::Nanoseconds origin, const Views& views,
                  const Style& style, BufferedOutput& out);

}  // namespace gprof_lite::reporters::json
