// Prints sections of any shape, as text or CSV.
#pragma once

#include "base/buffered_output.h"
#include "reporters/text/messages.h"

namespace gprof_lite::reporters::text {

// Whether the views show any row of these sections; or of those that replace the summary.
bool has_sections(const Sections& sections, const Views& views, bool only_leading = false);

struct SectionPrinter {
  // Prints those that replace the summary, or else the others. Returns whether it printed a table.
  bool print(const Sections& sections, bool leading, BufferedOutput& out) const;

  std::vector<const Row*> kernels;  // the summary's, which --top and --sort go by
  bool in_summary_order;            // even without those options
  const ObjectNames& objects;
  trace::EventSource* events;  // if a trace is to show each launch's counters
  Subject subject;
  const Views& views;
  const Style& style;
};

}  // namespace gprof_lite::reporters::text
