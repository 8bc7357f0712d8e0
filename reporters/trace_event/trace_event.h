// The Trace Event format, which Perfetto and chrome://tracing read.
#pragma once

#include <string_view>

#include "analysis/timeline/timeline.h"
#include "reporters/print.h"

namespace gprof_lite::reporters::trace_event {

// The first bytes of every trace that gprof-lite writes.
inline constexpr std::string_view kOpening = R"({"generator":"gprof-lite",)";

void write_trace(const RunReport& run, const timeline::Timeline& timeline, const Style& style,
                 const Write& write);

}  // namespace gprof_lite::reporters::trace_event
