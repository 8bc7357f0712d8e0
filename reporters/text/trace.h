#pragma once

#include "base/buffered_output.h"
#include "reporters/print.h"
#include "reporters/text/messages.h"
#include "trace/stream.h"

namespace gprof_lite::reporters::text {

// The GPU trace, the API trace or both in one table. Replays the events twice, to lay out the
// columns and then to print, and keeps no row.
void print_trace(trace::EventSource& events, Subject subject, const Views& views,
                 const Style& style, BufferedOutput& out);

}  // namespace gprof_lite::reporters::text
