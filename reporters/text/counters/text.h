// The tables of counters, as text or CSV.
#pragma once

#include <string>

#include "base/buffered_output.h"
#include "base/text.h"
#include "reporters/print.h"
#include "reporters/text/messages.h"

namespace gprof_lite::reporters::text {

using namespace counters;

// Like reporters::print_tables, which it calls: the counters first, if any launch was counted.
void print_results(const ProcessReport& process, Subject subject, const Views& views,
                   const Style& style, const Write& write,
                   std::string_view title = "Profiling result:");

// Its parts. The first two are empty if no kernel has a value for them.
std::string summary_table(const Report& report, trace::CounterKind kind, const ObjectNames& objects,
                          const Style& style);
std::string roofline_table(const Report& report, const ObjectNames& objects, const Style& style);
// A row for each launch.
void print_launches(const Report& report, trace::EventSource& events, const ObjectNames& objects,
                    const Style& style, BufferedOutput& out);

inline std::string device_line(const std::string& device) {
  return "Device \"" + printable(device) + "\"\n";
}

}  // namespace gprof_lite::reporters::text
