// nvprof's own tables of counters, as text or CSV.
#pragma once

#include "base/buffered_output.h"
#include "base/text.h"
#include "reporters/text/messages.h"

namespace gprof_lite::reporters::text {

// Of rows of the section of metrics or of events. Empty if none has a value.
std::string counter_summary(const Section& section, const std::vector<SectionRow>& rows,
                            const ObjectNames& objects, const Style& style);
// A row for each launch, with a column for each counter.
void print_counter_trace(trace::EventSource& events, const ObjectNames& objects, const Style& style,
                         BufferedOutput& out);

inline std::string device_line(const std::string& device) {
  return "Device \"" + printable(device) + "\"\n";
}

}  // namespace gprof_lite::reporters::text
