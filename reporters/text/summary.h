#pragma once

#include <string>
#include <vector>

#include "analysis/merge/rows.h"
#include "analysis/report.h"
#include "analysis/summary/top_kernels.h"
#include "reporters/print.h"
#include "reporters/text/messages.h"

namespace gprof_lite::reporters::text {

struct SummaryParts {
  const Row* range = nullptr;                 // if this is the table of an NVTX range
  const std::vector<Row>* kernels = nullptr;  // with `copies`, or neither for no GPU section
  const std::vector<Row>* copies = nullptr;
  const std::vector<Row>* api_calls = nullptr;
  Subject subject;  // of the line about rows that were left out
};

// One table of totals by name. A section without rows is a sentence that says so.
std::string summary_table(const SummaryParts& parts, const Style& style);

// The same, with each row's spread before its name.
std::string merged_table(const merge::MergedTables& tables, const merge::Members& members,
                         const Views& views, const Style& style);
// Ranges nest, so they have no share of a sum. These are trimmed and in order already.
std::string merged_range_table(const std::vector<merge::MergedRow>& ranges,
                               const merge::Members& members, const Style& style);

// The table of --live: titles, then kernels, as exactly `count` printable lines of `width` bytes at
// most.
std::vector<std::string> live_table(const TopKernels& kernels, std::size_t count, std::size_t width,
                                    bool demangle);

}  // namespace gprof_lite::reporters::text
