// The blocks of a text report. Tables are CSV if the style says so.
#pragma once

#include <string>
#include <vector>

#include "analysis/advice/advice.h"
#include "analysis/merge/members.h"
#include "analysis/summary/top_kernels.h"
#include "base/buffered_output.h"
#include "reporters/text/messages.h"

namespace gprof_lite::reporters::text {

// One table of totals by name, of a process, a device or `range`. In place of a half that has no
// rows, a sentence says so. A merge's rows need its `members`, and show their spread.
std::string summary_table(const Tables& tables, const Views& views, Subject subject,
                          const Style& style, const Row* range = nullptr,
                          const merge::Members* members = nullptr);
// What a range's table leaves out, since nvprof's would. Empty if there is no such work.
std::string inferred_line(std::string_view range, const Tables& work, Subject subject,
                          const Style& style);
// Ranges nest, so they have no share of a sum. These are trimmed and in order already.
std::string merged_range_table(const std::vector<Row>& ranges, const merge::Members& members,
                               const Style& style);

// The table of --live: titles, then kernels, as exactly `count` printable lines of `width` bytes at
// most.
std::vector<std::string> live_table(const TopKernels& kernels, std::size_t count, std::size_t width,
                                    bool demangle);

// nvprof's "Unified Memory profiling result", after an empty line. Empty if there is nothing in it.
std::string unified_memory_block(const UnifiedMemoryStatistics& statistics,
                                 const ObjectNames& objects, Subject subject, const Style& style);

// nvprof's "System profiling result", likewise.
std::string sensor_block(const Sections& sections, const ObjectNames& objects, Subject subject,
                         const Style& style, std::optional<std::uint32_t> only_device = {});

// nvprof's "NVLink topology" or "PCIE topology".
std::string topology_block(const Section& section, Subject subject);

// The GPU trace, the API trace or both in one table. Replays the events twice, to lay out the
// columns and then to print, and keeps no row.
void print_trace(trace::EventSource& events, Subject subject, const Views& views,
                 const Style& style, BufferedOutput& out);

// nvprof's table for rows of the section of metrics or of events. Empty if none has a value.
std::string counter_summary(const Section& section, const std::vector<SectionRow>& rows,
                            const ObjectNames& objects, const Style& style);
// nvprof's trace of counters: a row for each launch, with a column for each counter.
void print_counter_trace(trace::EventSource& events, const ObjectNames& objects, const Style& style,
                         BufferedOutput& out);

// nvprof's "CPU profiling result", after an empty line. It is the same in CSV.
std::string cpu_profile_block(const Section& section, const std::vector<SectionRow>& rows,
                              const stacks::CpuProfileOptions& options, std::uint32_t frequency);

// What follows the title of the section of kernels' lines, except in CSV. `kernels` are the
// summary's.
std::string kernel_lines_block(const Section& section, const std::vector<SectionRow>& rows,
                               const std::vector<Row>& kernels, Subject subject,
                               const Style& style);

// One screen. It has the warnings too.
void print_brief(const ProcessReport& process, Subject subject, const Write& write);
// For a process that has advice.
void print_advice(const ProcessReport& process, Subject subject, const Style& style,
                  const Write& write);

// Whether the views show any row of these sections; or of those that replace the summary.
bool has_sections(const Sections& sections, const Views& views, bool only_leading = false);

struct SectionPrinter {
  // Prints those that replace the summary, or else the others. Returns whether it printed a table.
  bool print(const Sections& sections, bool leading, BufferedOutput& out) const;

  const std::vector<Row>& kernels;  // the summary's, which --top and --sort go by
  bool in_summary_order;            // even without those options
  const ObjectNames& objects;
  trace::EventSource* events;  // if a trace is to show each launch's counters
  Subject subject;
  const Views& views;
  const Style& style;
  std::uint32_t sample_frequency = 0;  // 0 in a merge
};

}  // namespace gprof_lite::reporters::text
